// Package apiclient is a client of salt-api: rest_cherrypy, rest_tornado or
// brine's own. It sends each request exactly once, and shows what came back, so
// that a run can judge the answer.
//
// Its errors are those of package client. client.NothingRan(err) means that the
// request was not sent or that the API claims to have done nothing (a 4xx, or no
// minions); client.ErrUnknown covers a timeout, a 5xx and an unreadable answer.
package apiclient

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"strings"
	"sync/atomic"

	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/wire/netconn"
)

const (
	maxAnswer   = 256 << 20
	tokenHeader = "X-Auth-Token"
)

// Options say where an API is and who calls it.
type Options struct {
	// URL is http:// or https://, with any root_prefix.
	URL                       string
	Eauth, Username, Password string
	// CAFile holds, as PEM, the certificates to trust instead of the system's.
	CAFile string
	Dial   netconn.Dial
}

// Client is safe for concurrent use. It logs in before its first call, and before
// the next one whenever the API has turned its token down.
type Client struct {
	options   Options
	http      *http.Client
	loggingIn chan struct{}
	token     atomic.Pointer[string]
}

// Answer is what the API sent. It is filled in as far as it got, also with an error.
type Answer struct {
	// Status is the HTTP status, or 0 if none arrived.
	Status int
	Body   []byte
	// Data is Body decoded, or nil if that is not a JSON object.
	Data *value.Map
}

// New checks the options and makes no request.
func New(options Options) (*Client, error) {
	address, err := url.Parse(options.URL)
	if err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Host == "" ||
		address.User != nil || address.RawQuery != "" {
		return nil, errors.New("the API's URL must look like https://host:8000, without a password or a query")
	}
	options.URL = strings.TrimSuffix(options.URL, "/")
	secure := &tls.Config{MinVersion: tls.VersionTLS12, ClientSessionCache: tls.NewLRUClientSessionCache(1)}
	if options.CAFile != "" {
		certificates, err := os.ReadFile(options.CAFile)
		if err != nil {
			return nil, fmt.Errorf("the API's CA file: %w", err)
		}
		if secure.RootCAs = x509.NewCertPool(); !secure.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("the API's CA file %s holds no PEM certificate", options.CAFile)
		}
	}
	return &Client{options: options, loggingIn: make(chan struct{}, 1), http: &http.Client{
		// Go sends a request again if a reused connection fails, so none is reused.
		Transport: &http.Transport{
			DialContext: options.Dial.Open, TLSClientConfig: secure, DisableKeepAlives: true, DisableCompression: true,
		},
		// rest_tornado turns down a token by redirecting to /login.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Login gets a new token. Calling it first proves the address and credentials,
// and keeps its time out of the first call's.
func (c *Client) Login(ctx context.Context) error {
	token, err := c.NewToken(ctx)
	if err == nil {
		c.token.Store(&token)
	}
	return err
}

// NewToken logs in, and leaves the client with the token that it has.
func (c *Client) NewToken(ctx context.Context) (string, error) {
	credentials := value.NewMap("username", c.options.Username, "password", c.options.Password, "eauth", c.options.Eauth)
	if c.options.Eauth == "sharedsecret" {
		credentials.Set("sharedsecret", c.options.Password) // The password's name in releases before 2018.
	}
	answer, err := c.exchange(ctx, http.MethodPost, "/login", "", credentials)
	if err != nil {
		return "", fmt.Errorf("logging in to %s as %q: %w", c.options.URL, c.options.Username, err)
	}
	session, _ := answer.first().(*value.Map)
	token := session.Text("token")
	if token == "" {
		return "", fmt.Errorf("%w: logging in to %s gave no token", client.ErrUnknown, c.options.URL)
	}
	return token, nil
}

// WithToken returns a client of the same API that starts with this token.
func (c *Client) WithToken(token string) *Client {
	other := &Client{options: c.options, http: c.http, loggingIn: make(chan struct{}, 1)}
	other.token.Store(&token)
	return other
}

// withToken runs send with a token, which it forgets if the API turns it down.
func (c *Client) withToken(ctx context.Context, send func(token string) error) error {
	token, err := c.session(ctx)
	if err != nil {
		if !client.NothingRan(err) {
			err = fmt.Errorf("%w: %s", client.ErrUnreachable, err.Error())
		}
		return err
	}
	err = send(*token)
	if refusal, ok := errors.AsType[*client.Refusal](err); ok && refusal.Denied() {
		c.token.CompareAndSwap(token, nil)
	}
	return err
}

func (c *Client) session(ctx context.Context) (*string, error) {
	for {
		if token := c.token.Load(); token != nil {
			return token, nil
		}
		select {
		case c.loggingIn <- struct{}{}:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		var err error
		if c.token.Load() == nil {
			err = c.Login(ctx)
		}
		if <-c.loggingIn; err != nil {
			return nil, err
		}
	}
}

// Do makes any request, with body, unless nil, as JSON.
func (c *Client) Do(ctx context.Context, method, path string, body any) (answer Answer, err error) {
	err = c.withToken(ctx, func(token string) error {
		answer, err = c.exchange(ctx, method, path, token, body)
		return err
	})
	return answer, err
}

func (c *Client) exchange(ctx context.Context, method, path, token string, body any) (Answer, error) {
	response, err := c.send(ctx, method, path, token, body)
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	return readAnswer(response)
}

func (c *Client) send(ctx context.Context, method, path, token string, body any) (*http.Response, error) {
	var payload []byte
	if body != nil {
		var err error
		if payload, err = value.ToJSON(body); err != nil {
			return nil, fmt.Errorf("%w: %w", client.ErrInvalid, err)
		}
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, method, c.options.URL+path, bytes.NewReader(payload))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", client.ErrInvalid, err)
	}
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if token != "" {
		request.Header.Set(tokenHeader, token)
	}
	response, err := c.http.Do(request)
	switch {
	case err == nil:
		return response, nil
	case connected.Load():
		return nil, fmt.Errorf("%w: %w", client.ErrUnknown, err)
	}
	return nil, fmt.Errorf("%w: %w", client.ErrUnreachable, err)
}

func readAnswer(response *http.Response) (Answer, error) {
	answer := Answer{Status: response.StatusCode}
	var err error
	if answer.Body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer)); err != nil {
		return answer, fmt.Errorf("%w: HTTP %d, then: %w", client.ErrUnknown, answer.Status, err)
	}
	decoded, _ := value.ParseJSON(answer.Body) // Error pages are HTML.
	answer.Data, _ = decoded.(*value.Map)
	switch status := answer.Status; {
	case status == http.StatusUnauthorized, strings.HasSuffix(response.Header.Get("Location"), "/login"):
		return answer, &client.Refusal{Name: "AuthenticationError", Message: answer.summary()}
	case status >= http.StatusMultipleChoices && status < http.StatusInternalServerError:
		return answer, &client.Refusal{Message: answer.summary()}
	case status >= http.StatusInternalServerError, answer.Data == nil:
		return answer, answer.unknown()
	}
	return answer, nil
}

// first returns the result of the first command of a request.
func (a Answer) first() any {
	if results := a.Data.List("return"); len(results) > 0 {
		return results[0]
	}
	return nil
}

func (a Answer) unknown() error { return fmt.Errorf("%w: %s", client.ErrUnknown, a.summary()) }

// summary is the status and the start of the body, or of the message in an error page.
func (a Answer) summary() string {
	text := string(a.Body)
	if _, message, found := strings.Cut(text, "<p>"); found && a.Data == nil {
		text, _, _ = strings.Cut(message, "</p>")
	}
	return fmt.Sprintf("HTTP %d %.300q", a.Status, strings.TrimSpace(text))
}
