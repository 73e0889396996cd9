// Package eauth decides who is behind a clear request, by the root key, a
// password or a token, and what Salt's external_auth lets them do.
package eauth

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/saltconf"
)

// Service checks credentials.
type Service struct {
	rootKey string
	// systems is external_auth, and passwords holds a check for each system that is supported.
	systems    *value.Map
	passwords  map[string]passwordCheck
	permissive bool

	tokenDir      string
	tokenLife     time.Duration
	mayChooseLife any
	now           func() time.Time
	log           *slog.Logger
}

type passwordCheck func(username, password string) (bool, error)

// Caller is someone whose credentials were good.
type Caller struct {
	// Root is set for the holder of the root key, who may do everything under any name.
	Root        bool
	Name        string
	Permissions Permissions
}

// Refusal is an error in the form that Salt's clients raise as an exception.
type Refusal struct{ Name, Message string }

func (r *Refusal) Error() string { return r.Message }

// Reply returns the refusal as the answer to a clear request.
func (r *Refusal) Reply() *value.Map {
	return value.NewMap("error", value.NewMap("name", r.Name, "message", r.Message))
}

// New reads the options of external authentication. Mistakes go to config.Err.
func New(config *saltconf.Config, rootKey string, now func() time.Time, log *slog.Logger) *Service {
	s := &Service{
		rootKey:       rootKey,
		systems:       config.Map("external_auth"),
		passwords:     map[string]passwordCheck{},
		permissive:    config.Bool("permissive_acl", false),
		tokenDir:      config.CacheDir() + "/tokens",
		tokenLife:     config.Seconds("token_expire", 12*time.Hour),
		mayChooseLife: config.Raw("token_expire_user_override"),
		now:           now,
		log:           log,
	}
	secret := config.String("sharedsecret", "")
	for _, system := range s.systems.Names() {
		switch system {
		case "sharedsecret":
			if secret == "" {
				config.Failf("external_auth", "the system sharedsecret needs the option sharedsecret")
			}
			s.passwords[system] = func(_, password string) (bool, error) { return same(password, secret), nil }
		case "file":
			file, err := newPasswordFile(s.systems.Map(system))
			if err != nil {
				config.Failf("external_auth", "file: %v", err)
			}
			s.passwords[system] = file.check
		default:
			log.Warn("Nobody can log in by this external_auth system: only sharedsecret and file are supported", "system", system)
		}
	}
	return s
}

// same compares secrets in a time that tells nothing of either, not even a length.
func same(a, b string) bool {
	first, second := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(first[:], second[:]) == 1
}

// Authenticate checks the token, or else the eauth, username and password, in
// credentials. If it holds neither, key has to be the root key.
func (s *Service) Authenticate(credentials *value.Map, key string) (Caller, *Refusal) {
	switch {
	case credentials.Has("token"):
		if token := s.Token(credentials.Text("token")); token != nil {
			return Caller{Name: token.Text("name"), Permissions: token.List("auth_list")}, nil
		}
	case credentials.Has("eauth"):
		if name := username(credentials); s.checkPassword(credentials) {
			return Caller{Name: name, Permissions: s.permissionsOf(credentials.Text("eauth"), name)}, nil
		}
	case same(key, s.rootKey):
		return Caller{Root: true}, nil
	}
	return Caller{}, Refuse(credentials, "")
}

// Refuse words a refusal as Salt does for the kind of credentials. Name is the user's, if it is known.
func Refuse(credentials *value.Map, name string) *Refusal {
	kind, class := "user", "UserAuthenticationError"
	if credentials.Has("token") {
		kind, class = "token", "TokenAuthenticationError"
	} else if credentials.Has("eauth") {
		kind, class, name = "eauth", "EauthAuthenticationError", username(credentials)
	}
	if name != "" {
		name = " for user " + name
	}
	return &Refusal{class, fmt.Sprintf("Authentication failure of type %q occurred%s.", kind, name)}
}

// username and password may have passed through YAML, and so be numbers.
func username(credentials *value.Map) string { return scalar(credentials.Get("username")) }

func scalar(v any) string {
	if v == nil {
		return ""
	}
	return value.Str(v)
}

func (s *Service) checkPassword(credentials *value.Map) bool {
	check, known := s.passwords[credentials.Text("eauth")]
	name, password := username(credentials), scalar(credentials.Get("password"))
	if !known || name == "" || password == "" {
		return false
	}
	good, err := check(name, password)
	if err != nil {
		s.log.Error("Cannot check a password", "error", err)
	}
	return good
}

// permissionsOf returns the list under a user's exact name. That of "*" is only
// a fallback, unless permissive_acl is set. Neither supported system has groups.
func (s *Service) permissionsOf(system, name string) Permissions {
	permissions, named := Permissions{}, false
	rules := s.systems.Map(system)
	for who, granted := range rules.Named() {
		setting, group := strings.HasPrefix(who, "^"), strings.HasSuffix(who, "%")
		if who == name && who != "*" && !setting && !group {
			permissions, named = append(permissions, asList(granted)...), true
		}
	}
	if !named || s.permissive {
		permissions = append(permissions, asList(rules.Get("*"))...)
	}
	return permissions
}
