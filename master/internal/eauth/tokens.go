package eauth

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"brine/internal/py/value"
	"brine/master/internal/packfile"
)

const tokenBytes = 32

// NewToken trades a good password for a token, which outlives a restart. It returns nil for a bad one.
func (s *Service) NewToken(credentials *value.Map) (*value.Map, error) {
	if !s.checkPassword(credentials) {
		return nil, nil
	}
	random := make([]byte, tokenBytes)
	_, _ = rand.Read(random) // It never fails.
	id, start := hex.EncodeToString(random), s.seconds()
	token := value.NewMap("start", start, "expire", start+s.lifeFor(credentials),
		"name", username(credentials), "eauth", credentials.Text("eauth"), "token", id)
	if err := os.MkdirAll(s.tokenDir, 0o700); err != nil {
		return nil, err
	}
	if err := packfile.Write(s.tokenPath(id), token); err != nil {
		return nil, err
	}
	return s.withPermissions(token), nil
}

func (s *Service) seconds() float64 { return float64(s.now().UnixMicro()) / 1e6 }

func (s *Service) lifeFor(credentials *value.Map) float64 {
	choosers, _ := s.mayChooseLife.(*value.Map)
	if s.mayChooseLife == true || slices.Contains(choosers.Strings(credentials.Text("eauth")), username(credentials)) {
		if seconds, err := strconv.ParseFloat(scalar(credentials.Get("token_expire")), 64); err == nil && seconds > 0 {
			return seconds
		}
	}
	return s.tokenLife.Seconds()
}

// tokenPath returns "" for an id that is not one of ours, which no file has.
func (s *Service) tokenPath(id string) string {
	if _, err := hex.DecodeString(id); err != nil || len(id) != 2*tokenBytes {
		return ""
	}
	return filepath.Join(s.tokenDir, id+".p")
}

// withPermissions looks them up at each use, so that a token has no more rights than its user has now.
func (s *Service) withPermissions(token *value.Map) *value.Map {
	return token.Set("auth_list", []any(s.permissionsOf(token.Text("eauth"), token.Text("name"))))
}

// Token returns what NewToken did, or nil if the token is unknown or has expired.
func (s *Service) Token(id string) *value.Map {
	stored, _ := packfile.Read(s.tokenPath(id))
	token, _ := stored.(*value.Map)
	expire, _ := token.Get("expire").(float64)
	if _, enabled := s.passwords[token.Text("eauth")]; !enabled || expire <= s.seconds() {
		return nil
	}
	return s.withPermissions(token)
}

// RemoveToken ends a token, and reports whether there was one.
func (s *Service) RemoveToken(id string) bool { return os.Remove(s.tokenPath(id)) == nil }

// RemoveExpiredTokens deletes the files of tokens that no longer work.
func (s *Service) RemoveExpiredTokens() error {
	entries, err := os.ReadDir(s.tokenDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if id := strings.TrimSuffix(entry.Name(), ".p"); s.Token(id) == nil {
			s.RemoveToken(id)
		}
	}
	return err
}
