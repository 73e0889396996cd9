package api

import (
	"cmp"
	"net/http"
	"slices"

	"brine/internal/py/value"
	"brine/internal/salt/client"
)

const (
	tokenHeader = "X-Auth-Token"
	cookieName  = "session_id"
)

// token returns the caller's token, which only the master can judge.
func (x *exchange) token() (string, error) {
	if token := x.request.Header.Get(tokenHeader); token != "" {
		return token, nil
	}
	if cookie, err := x.request.Cookie(cookieName); err == nil && cookie.Value != "" {
		return cookie.Value, nil
	}
	return "", failf(http.StatusUnauthorized, "Log in at /login, and send the token as the %s header.", tokenHeader)
}

// session asks the master about the caller's token, for a route that sends it no command.
func (h *handler) session(x *exchange) (*value.Map, error) {
	token, err := x.token()
	if err != nil {
		return nil, err
	}
	return h.master.LookUpToken(x.context(), token)
}

func (h *handler) setCookie(x *exchange, token string, maxAge int) {
	http.SetCookie(x.writer, &http.Cookie{
		Name: cookieName, Value: token, Path: "/", MaxAge: maxAge,
		HttpOnly: true, Secure: h.tls != nil, SameSite: http.SameSiteStrictMode,
	})
}

func (h *handler) askForLogin(x *exchange) error {
	x.writer.Header().Set("WWW-Authenticate", "Session")
	return x.answer(http.StatusOK, value.NewMap("status", nil, "return", "Please log in"))
}

func (h *handler) login(x *exchange) error {
	commands, err := x.commands()
	if err != nil {
		return err
	}
	token, err := h.makeToken(x, commands[0])
	if err != nil {
		return err
	}
	x.writer.Header().Set(tokenHeader, token.Text("token"))
	h.setCookie(x, token.Text("token"), 0)
	return x.succeed([]any{value.NewMap(
		"token", token.Get("token"), "expire", token.Get("expire"), "start", token.Get("start"),
		"user", token.Get("name"), "eauth", token.Get("eauth"), "perms", sortedPermissions(token.List("auth_list")))})
}

// makeTokens is /token, which gives tokens for use in the body of /run.
func (h *handler) makeTokens(x *exchange) error {
	commands, err := x.commands()
	if err != nil {
		return err
	}
	var tokens []any
	for _, low := range commands {
		token, err := h.makeToken(x, low)
		if err != nil {
			return err
		}
		token.Delete("auth_list")
		tokens = append(tokens, token)
	}
	return x.answer(http.StatusOK, tokens)
}

func (h *handler) makeToken(x *exchange, low command) (*value.Map, error) {
	credentials := low.credentials()
	if err := h.checkAddress(x, credentials); err != nil {
		return nil, err
	}
	credentials.TokenLife, _ = low.seconds("token_expire") // Like Salt, the master's default stands in for a bad one.
	token, err := h.master.MakeToken(x.context(), credentials)
	if err != nil && failureOf(err).status == http.StatusUnauthorized {
		return nil, failf(http.StatusUnauthorized, "Could not authenticate using provided credentials")
	}
	return token, err
}

// checkAddress applies api_acl. Salt does so only at /login, which /run gets round.
func (h *handler) checkAddress(x *exchange, credentials client.Credentials) error {
	if h.loginIPs.Len() == 0 {
		return nil
	}
	user := credentials.Username
	if !h.loginIPs.Has(user) {
		user = "*"
	}
	if allowed := h.loginIPs.Strings(user); slices.Contains(allowed, "*") || slices.Contains(allowed, x.peerIP()) {
		return nil
	}
	return failf(http.StatusUnauthorized, "api_acl does not let this user log in from %s.", x.peerIP())
}

// sortedPermissions orders a permission list as Salt shows it: names, then maps.
func sortedPermissions(permissions []any) any {
	if len(permissions) == 0 {
		return value.NewMap()
	}
	order := func(permission any) string {
		if name, ok := permission.(string); ok {
			return "0" + name
		}
		return "1" + value.Repr(permission)
	}
	slices.SortFunc(permissions, func(a, b any) int { return cmp.Compare(order(a), order(b)) })
	return slices.CompactFunc(permissions, value.Equal)
}

func (h *handler) logout(x *exchange) error {
	session, err := h.session(x)
	if err != nil {
		return err
	}
	removed, err := h.master.Send(x.context(), value.NewMap("cmd", "rm_token", "token", session.Get("token")))
	if err != nil {
		return err
	}
	if removed != true {
		return failf(http.StatusInternalServerError, "The master did not remove the token.")
	}
	h.setCookie(x, "", -1)
	return x.succeed("Your token has been cleared")
}
