package client

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"brine/internal/py/value"
)

// Credentials hold one way to authenticate: Token if set, else Eauth with Username
// and Password, else the key of a local user.
type Credentials struct {
	Token string

	Eauth, Username, Password string
	// TokenLife is what MakeToken asks for, if the master lets users choose.
	TokenLife time.Duration

	// Key is the content of the master's cachedir/.root_key. If it is empty, KeyFile
	// is read for each request, since the master rewrites it whenever it starts.
	Key, KeyFile string
	// User is who Key belongs to; the default is root.
	User string
}

// String keeps secrets out of logs.
func (Credentials) String() string { return "(credentials)" }

func (c Credentials) external() bool { return c.Token != "" || c.Eauth != "" }

// sign adds the credentials to a request: external ones to extra, the others to load.
func (c Credentials) sign(load, extra *value.Map) error {
	key := c.Key
	switch {
	case c.Token != "":
		extra.Set("token", c.Token)
	case c.Eauth != "":
		extra.Set("eauth", c.Eauth).Set("username", c.Username).Set("password", c.Password)
	case key == "" && c.KeyFile != "":
		content, err := os.ReadFile(c.KeyFile)
		if err != nil {
			return fmt.Errorf("%w: its key cannot be read; is it running, and as this user? %w", ErrUnreachable, err)
		}
		key = strings.TrimSpace(string(content))
	}
	if !c.external() {
		load.Set("key", key).Set("user", cmp.Or(c.User, "root"))
	}
	return nil
}

// credentials returns given, or the client's own if there are none.
func (c *Client) credentials(given Credentials) Credentials {
	return cmp.Or(given, c.options.Credentials)
}
