package client

import (
	"context"
	"fmt"

	"brine/internal/py/value"
)

// Call is a runner or wheel function to run on the master. It is never resent.
type Call struct {
	Function    string
	Args        []any
	Kwargs      *value.Map
	Credentials Credentials
}

// Result is what a runner or wheel function gave.
type Result struct {
	Tag, JID string
	Value    any
	Success  bool
	// Data is the whole of the master's account: fun, jid, user, return and so on.
	Data *value.Map
}

func resultOf(tag string, data *value.Map) Result {
	return Result{Tag: tag, JID: data.Text("jid"), Value: data.Get("return"), Success: data.Bool("success"), Data: data}
}

// request sends load once, and returns a reply that is a map with the wanted field.
func (c *Client) request(ctx context.Context, load *value.Map, wanted string) (answer *value.Map, err error) {
	err = c.ask(ctx, load, 0, func(reply any) error {
		if answer, err = replyMap(reply); err == nil && !answer.Has(wanted) {
			return unexpected(reply)
		}
		return err
	})
	return answer, err
}

// StartRunner starts a runner, and returns only its Tag and JID.
func (c *Client) StartRunner(ctx context.Context, call Call) (Result, error) {
	// The master passes on nothing but kwarg, which it reads as a call of its own.
	kwarg := value.NewMap("arg", call.Args, "kwarg", value.NewMap().Update(call.Kwargs))
	load := value.NewMap("cmd", "runner", "fun", call.Function, "kwarg", kwarg)
	if err := c.credentials(call.Credentials).sign(load, load); err != nil {
		return Result{}, err
	}
	reply, err := c.request(ctx, load, "jid")
	return Result{Tag: reply.Text("tag"), JID: reply.Text("jid")}, err
}

// Runner runs a runner and waits for its result until ctx ends. If it was started,
// the result has its JID even with an error.
func (c *Client) Runner(ctx context.Context, call Call) (Result, error) {
	watch, err := c.events.watch(ctx)
	if err != nil {
		return Result{}, err
	}
	defer watch.close()
	var started Result
	watch.during(func() string {
		started, err = c.StartRunner(ctx, call)
		return started.JID
	})
	for err == nil {
		select {
		case <-watch.ready:
		case <-ctx.Done():
			return started, fmt.Errorf("%w: stopped waiting for runner %s: %w", ErrUnknown, started.JID, context.Cause(ctx))
		}
		events, _ := watch.take()
		for _, packed := range events {
			if packed.Tag != started.Tag+"/ret" {
				continue
			}
			event, err := packed.Decode()
			if err != nil {
				return started, fmt.Errorf("%w: %w", ErrUnknown, err)
			}
			return resultOf(started.Tag, event.Data), nil
		}
	}
	return Result{}, err
}

// Wheel runs a wheel function, such as key.accept.
func (c *Client) Wheel(ctx context.Context, call Call) (Result, error) {
	load := value.NewMap("cmd", "wheel", "fun", call.Function, "arg", call.Args, "kwarg", value.NewMap().Update(call.Kwargs))
	if err := c.credentials(call.Credentials).sign(load, load); err != nil {
		return Result{}, err
	}
	reply, err := c.request(ctx, load, "data")
	return resultOf(reply.Text("tag"), reply.Map("data")), err
}

// MakeToken trades an eauth name and password for {token, start, expire, name, eauth}.
func (c *Client) MakeToken(ctx context.Context, credentials Credentials) (*value.Map, error) {
	load := value.NewMap("cmd", "mk_token", "eauth", credentials.Eauth, "username", credentials.Username, "password", credentials.Password)
	if credentials.TokenLife > 0 {
		load.Set("token_expire", credentials.TokenLife.Seconds())
	}
	return c.token(ctx, load)
}

// LookUpToken returns what MakeToken did, or a Refusal if the token is no longer valid.
func (c *Client) LookUpToken(ctx context.Context, token string) (*value.Map, error) {
	return c.token(ctx, value.NewMap("cmd", "get_token", "token", token))
}

func (c *Client) token(ctx context.Context, load *value.Map) (token *value.Map, err error) {
	err = c.ask(ctx, load, 0, func(reply any) error {
		if !value.Truthy(reply) {
			return badCredentials()
		}
		if token, err = replyMap(reply); err == nil && token.Text("token") == "" {
			return fmt.Errorf("%w: the master's answer holds no token", ErrUnknown)
		}
		return err
	})
	return token, err
}
