package apiclient

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"brine/internal/salt/bus"
	"brine/internal/salt/client"
)

// mock is an API over TLS that lets anyone log in, and counts requests.
type mock struct {
	*httptest.Server
	api            *Client
	logins, others atomic.Int32
}

func startMock(t *testing.T, answer http.HandlerFunc) *mock {
	m := &mock{}
	m.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login" {
			m.logins.Add(1)
			fmt.Fprint(w, `{"return": [{"token": "t"}]}`)
			return
		}
		m.others.Add(1)
		answer(w, r)
	}))
	t.Cleanup(m.Close)
	authority := filepath.Join(t.TempDir(), "ca.pem")
	err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: m.Certificate().Raw}), 0o600)
	if err == nil {
		m.api, err = New(Options{URL: m.URL + "/", CAFile: authority})
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAnswersAreClassedAndNeverRetried(t *testing.T) {
	const success, nothingRan, unknown = "success", "nothing ran", "unknown"
	for _, test := range []struct {
		status     int
		body, want string
		logins     int32
	}{
		{200, `{"return": [{"a": true}]}`, success, 1},
		{200, `{"return": [{}]}`, success, 1},
		{200, `{"return": ["Failed to authenticate"]}`, nothingRan, 1},
		{200, `{"return": ["` + client.NoMinionsMessage + `"]}`, nothingRan, 1},
		{200, `{"return": ["Unexpected exception while handling request: x"]}`, unknown, 1},
		{200, `{"return": []}`, unknown, 1},
		{200, `{"return": [{"a"`, unknown, 1},
		{302, ``, nothingRan, 2},
		{400, `<p>Client disabled</p>`, nothingRan, 1},
		{401, ``, nothingRan, 2},
		{500, `{"return": "An unexpected error occurred"}`, unknown, 1},
		{0, ``, unknown, 1},
	} {
		m := startMock(t, func(w http.ResponseWriter, _ *http.Request) {
			if test.status == 0 {
				panic(http.ErrAbortHandler)
			}
			if test.status == http.StatusFound {
				w.Header().Set("Location", "/login")
			}
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.body)
		})
		for range 2 {
			_, answer, err := m.api.Local(t.Context(), client.Job{})
			classes := map[string]bool{success: err == nil, nothingRan: client.NothingRan(err), unknown: errors.Is(err, client.ErrUnknown)}
			if !classes[test.want] || answer.Status != test.status || string(answer.Body) != test.body {
				t.Errorf("%d %s: got %d %s, %v", test.status, test.body, answer.Status, answer.Body, err)
			}
		}
		if m.others.Load() != 2 || m.logins.Load() != test.logins {
			t.Errorf("%d %s: two calls made %d requests and %d logins", test.status, test.body, m.others.Load(), m.logins.Load())
		}
	}
}

func TestUntrustedServerIsSentNothing(t *testing.T) {
	m := startMock(t, nil)
	api, err := New(Options{URL: m.URL})
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := api.Local(t.Context(), client.Job{}); !errors.Is(err, client.ErrUnreachable) || m.logins.Load() > 0 {
		t.Errorf("got %v", err)
	}
	for _, bad := range []Options{{URL: "127.0.0.1:8000"}, {URL: "https://me:secret@127.0.0.1"}, {URL: m.URL, CAFile: os.DevNull}} {
		if _, err := New(bad); err == nil {
			t.Errorf("took %+v", bad)
		}
	}
}

func TestStreamTellsABadEventFromItsEnd(t *testing.T) {
	m := startMock(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "retry: 400\ntag: bad\ndata: {\n\ntag: large\ndata: {\"tag\": \"large\", \"data\": {\"return\": \"VALUE_TRIMMED\"}}\n\n")
	})
	stream, err := m.api.Events(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	var source bus.Source = stream
	if event, err := source.Next(); !errors.Is(err, bus.ErrUndecodable) || event.Tag != "bad" {
		t.Errorf("got %+v, %v", event, err)
	}
	if event, err := source.Next(); err != nil || event.Tag != "large" || !event.Trimmed {
		t.Errorf("got %+v, %v", event, err)
	}
	if _, err := source.Next(); !errors.Is(err, bus.ErrLost) {
		t.Errorf("got %v", err)
	}
}
