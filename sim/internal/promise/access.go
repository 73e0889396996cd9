package promise

import (
	"context"
	"errors"
	"net/http"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/realsalt"
	"brine/sim/internal/deploy"
)

const (
	// limitedUser may run one function on one minion, and nobody may run bannedFunction.
	limitedUser, bannedFunction = "brine-limited", "test.fib"
	// shortLife is that of a token that is to expire.
	shortLife = time.Second
)

func accessNeeds(r *roster) deploy.Needs {
	options := value.NewMap("publisher_acl_blacklist", value.NewMap("modules", []any{bannedFunction}))
	if r.hasAPI {
		permitted := value.NewMap(r.sample[len(r.sample)-1], []any{"test.true"})
		options.Set("external_auth", value.NewMap(realsalt.Eauth, value.NewMap(limitedUser, []any{permitted}))).Set("token_expire_user_override", true)
	}
	return deploy.Needs{MasterConfig: options}
}

// refused turns a request into one that answers whether the master said no.
func refused(request func(context.Context) error) func(context.Context) (any, error) {
	return func(ctx context.Context) (any, error) {
		err := request(ctx)
		if _, is := errors.AsType[*client.Refusal](err); is {
			return true, nil
		}
		return false, err
	}
}

// denied expects a job to be refused, and to reach no minion.
func (e *exercise) denied(why string, credentials client.Credentials, targets []string, function string) {
	job, mark := on(targets, function).Job, e.mark()
	job.Metadata, job.Credentials = value.NewMap(markKey, mark), credentials
	e.ask(about("let-in", "whether a job %s is refused", why), true, refused(func(ctx context.Context) error {
		_, err := e.master.Client.Publish(ctx, job)
		return err
	}))
	e.afterwards = append(e.afterwards, func() {
		e.expect(about("let-in", "the number of returns for a job %s", why), 0, len(e.bus.On("mark "+mark)))
	})
}

// deniedOnMaster expects a runner and a wheel function to be refused.
func (e *exercise) deniedOnMaster(why string, credentials client.Credentials) {
	e.ask(about("let-in", "whether a runner %s is refused", why), true, refused(func(ctx context.Context) error {
		_, err := e.master.Client.StartRunner(ctx, client.Call{Function: "jobs.list_jobs", Credentials: credentials})
		return err
	}))
	e.ask(about("let-in", "whether a wheel function %s is refused", why), true, refused(func(ctx context.Context) error {
		_, err := e.master.Client.Wheel(ctx, client.Call{Function: "key.list_all", Credentials: credentials})
		return err
	}))
}

// access tries the master's key, passwords, tokens and permission lists, each right and wrong.
func access(e *exercise) {
	one := e.sample[len(e.sample)-1:]
	wrongKey := client.Credentials{Key: "not the key", User: "root"}
	e.denied("with a wrong key of the master's", wrongKey, one, "test.true")
	e.deniedOnMaster("with a wrong key of the master's", wrongKey)
	e.denied("for a function on the blacklist", client.Credentials{}, one, bannedFunction)
	if !e.hasAPI {
		return
	}
	e.ask(about("let-in", "the API's status for a wrong password"), http.StatusUnauthorized, func(ctx context.Context) (any, error) {
		given, err := e.master.API.Do(ctx, http.MethodPost, "/login", value.NewMap("eauth", realsalt.Eauth, "username", deploy.APIUser, "password", "not the password"))
		if given.Status != 0 {
			err = nil
		}
		return given.Status, err
	})
	login := client.Credentials{Eauth: realsalt.Eauth, Username: limitedUser, Password: e.master.Password}
	brief, wrong := login, login
	brief.TokenLife, wrong.Password = shortLife, "not the password"
	expiring, made := e.token(brief), time.Now()
	e.denied("with a wrong password", wrong, one, "test.true")
	e.denied("with a token that was never given out", client.Credentials{Token: "0123456789abcdef"}, one, "test.true")
	for _, credentials := range []client.Credentials{login, e.token(login)} {
		allowed := on(one, "test.true").giving(true)
		allowed.Credentials, allowed.user = credentials, limitedUser
		e.job(allowed)
		e.denied("for a function that its user may not run", credentials, one, "test.ping")
		if len(e.sample) > 1 {
			e.denied("for a minion that its user may not reach", credentials, e.sample, "test.true")
		}
		e.deniedOnMaster("that its user may not run", credentials)
	}
	e.Stalls.Await(e.ctx, e.patience, func() bool { return time.Since(made) > 2*shortLife })
	e.denied("with a token that has expired", expiring, one, "test.true")
}

func (e *exercise) token(login client.Credentials) (made client.Credentials) {
	e.ask(about("shut-out", "the user of the token for a right password"), login.Username, func(ctx context.Context) (any, error) {
		token, err := e.master.Client.MakeToken(ctx, login)
		made.Token = token.Text("token")
		return token.Get("name"), err
	})
	return made
}
