package api

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/salt/client"
	"brine/internal/wait"
)

// tokenCheckInterval is how long a stream may outlast a logout.
const tokenCheckInterval = 2 * time.Second

// streamEvents ends the stream rather than skip an event, so that a caller can tell a gap.
func (h *handler) streamEvents(x *exchange) error {
	if x.request.URL.RawQuery != "" {
		return badRequest("/events takes no query, since URLs end up in logs. Send the token as the %s header or the cookie.", tokenHeader)
	}
	session, err := h.session(x)
	if err != nil {
		return err
	}
	listener, err := bus.Listen(x.context(), h.events)
	if err != nil {
		return failf(http.StatusServiceUnavailable, "%v", err)
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	expire, _ := session.Get("expire").(float64)
	ctx, cancel := context.WithDeadline(x.context(), time.UnixMicro(int64(expire*1e6)))
	defer cancel()
	defer context.AfterFunc(ctx, listener.Close)()
	defer listener.Close()
	watching.Go(func() {
		h.awaitLogout(ctx, session.Text("token"))
		cancel()
	})

	x.writer.Header().Set("Content-Type", "text/event-stream;charset=utf-8")
	x.writer.Header().Set("Cache-Control", "no-cache")
	for err = x.send([]byte("retry: 400\n")); err == nil; {
		err = relayEvent(listener, x)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		h.options.Log.Warn("Cut off an event stream", "peer", x.request.RemoteAddr, "reason", "slow reader: stopped reading")
	}
	return nil
}

func (h *handler) awaitLogout(ctx context.Context, token string) {
	for wait.For(ctx, tokenCheckInterval) == nil {
		_, err := h.master.LookUpToken(ctx, token)
		if refusal, refused := errors.AsType[*client.Refusal](err); refused && refusal.Denied() {
			return
		}
	}
}

func relayEvent(listener *bus.Listener, x *exchange) error {
	event, err := listener.Next()
	if err != nil {
		return err
	}
	data, err := value.ToJSON(value.NewMap("tag", event.Tag, "data", event.Data))
	if err != nil {
		return err
	}
	// Minions choose tags, and a line break in one would forge a field of the stream.
	oneLine := strings.ReplaceAll(strings.ReplaceAll(event.Tag, "\n", " "), "\r", " ")
	return x.send(fmt.Appendf(nil, "tag: %s\ndata: %s\n\n", oneLine, data))
}

func (h *handler) hook(x *exchange) error {
	if !h.openHook {
		if _, err := h.session(x); err != nil {
			return err
		}
	}
	if strings.ContainsAny(x.rest, "\r\n") {
		return badRequest("An event's tag cannot hold a line break.")
	}
	post, err := x.body()
	if err != nil {
		return err
	}
	if !value.Truthy(post) {
		post = value.NewMap()
	}
	data := value.NewMap("body", string(x.raw), "post", post, "headers", x.publicHeaders())
	if h.tornado {
		data.Set("get", decodeForm(x.request.URL.RawQuery))
	}
	tag := strings.TrimSuffix("salt/netapi/hook/"+x.rest, "/")
	if err := bus.FireOnce(x.context(), h.events, bus.Prefixed, tag, data); err != nil {
		return failf(http.StatusServiceUnavailable, "%v", err)
	}
	return x.answer(http.StatusOK, value.NewMap("success", true))
}

// publicHeaders leaves out the caller's token, since every user can read events.
func (x *exchange) publicHeaders() *value.Map {
	headers := value.NewMap("Remote-Addr", x.peerIP(), "Host", x.request.Host)
	for _, name := range slices.Sorted(maps.Keys(x.request.Header)) {
		if name != tokenHeader && name != "Cookie" && !headers.Has(name) {
			headers.Set(name, strings.Join(x.request.Header[name], ", "))
		}
	}
	return headers
}
