package api

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
)

// handler serves one section of the configuration.
type handler struct {
	*Server
	settings
	routes map[string]route
	intake intake
}

// action answers a request, or returns the error to answer with.
type action func(*handler, *exchange) error

// route is the first segment of a path.
type route struct {
	get, post action
	// nested says that the path may go on, as in /jobs/JID.
	nested bool
	// session marks the routes that enable_sessions: False removes.
	session bool
	// stream marks a route whose answer has no end.
	stream bool
}

func fixedRoutes() map[string]route {
	return map[string]route{
		"":        {get: (*handler).welcome, post: (*handler).runWithSession},
		"run":     {get: (*handler).welcome, post: (*handler).runWithoutSession},
		"login":   {get: (*handler).askForLogin, post: (*handler).login, session: true},
		"logout":  {post: (*handler).logout, session: true},
		"token":   {post: (*handler).makeTokens},
		"minions": {get: (*handler).grains, post: (*handler).startJobs, nested: true, session: true},
		"jobs":    {get: (*handler).jobs, nested: true, session: true},
		"keys":    {get: (*handler).keys, post: (*handler).makeKey, nested: true},
		"events":  {get: (*handler).streamEvents, stream: true},
	}
}

func newHandler(server *Server, section settings) *handler {
	routes := fixedRoutes()
	routes[section.hookName] = route{post: (*handler).hook, nested: true}
	maps.DeleteFunc(routes, func(_ string, r route) bool { return r.session && !section.sessions })
	return &handler{Server: server, settings: section, routes: routes, intake: intake{largest: section.maxBody}}
}

func (h *handler) ServeHTTP(writer http.ResponseWriter, request *http.Request) {
	x := &exchange{writer: writer, request: request, format: jsonType}
	// This also bounds a refusal, before which net/http reads the rest of the body.
	_ = http.NewResponseController(writer).SetReadDeadline(time.Now().Add(peerTimeout))
	if err := h.dispatch(x); err != nil {
		failure := failureOf(err)
		if failure.status >= http.StatusInternalServerError {
			h.options.Log.Warn("An API request failed", "status", failure.status, "reason", failure.message)
		}
		x.fail(failure)
	}
}

func (h *handler) dispatch(x *exchange) error {
	if len(h.authorizedIPs) > 0 && !slices.Contains(h.authorizedIPs, x.peerIP()) {
		return failf(http.StatusForbidden, "Bad IP")
	}
	h.allowOrigin(x)
	found, err := h.find(x)
	if err != nil {
		return err
	}
	if x.request.Method == http.MethodOptions {
		return nil
	}
	act, err := found.actionFor(x)
	if err != nil {
		return err
	}
	places := h.calls
	if found.stream {
		places = h.streams
	} else if err := x.negotiate(); err != nil {
		return err
	}
	if err := h.intake.receive(x); err != nil {
		return err
	}
	select {
	case places <- struct{}{}:
		defer func() { <-places }()
		return act(h, x)
	default:
		return x.overloaded(fmt.Sprint(cap(places), " requests are in progress"))
	}
}

func (x *exchange) overloaded(why string) error {
	x.writer.Header().Set("Retry-After", "1")
	return failf(http.StatusServiceUnavailable, "The API is overloaded: %s. Nothing was run.", why)
}

func (h *handler) find(x *exchange) (route, error) {
	path, inside := strings.CutPrefix(x.request.URL.Path+"/", h.prefix+"/")
	var name string
	name, x.rest, _ = strings.Cut(strings.Trim(path, "/"), "/")
	found, known := h.routes[name]
	if !inside || !known || (x.rest != "" && !found.nested) {
		return route{}, failf(http.StatusNotFound, "The path %.200q was not found.", x.request.URL.Path)
	}
	return found, nil
}

func (r route) actionFor(x *exchange) (action, error) {
	actions := map[string]action{http.MethodGet: r.get, http.MethodPost: r.post}
	maps.DeleteFunc(actions, func(_ string, act action) bool { return act == nil })
	if act := actions[x.request.Method]; act != nil {
		return act, nil
	}
	allowed := strings.Join(slices.Sorted(maps.Keys(actions)), ", ")
	x.writer.Header().Set("Allow", allowed)
	return nil, failf(http.StatusMethodNotAllowed, "This path takes only %s.", allowed)
}

// allowOrigin lets pages of other origins call the API. They can send the token
// as a header; unlike Salt it does not let them borrow the browser's cookie.
func (h *handler) allowOrigin(x *exchange) {
	origin, header := x.request.Header.Get("Origin"), x.writer.Header()
	if origin == "" || (!slices.Contains(h.origins, "*") && !slices.Contains(h.origins, origin)) {
		return
	}
	header.Set("Vary", "Origin")
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", tokenHeader)
	if x.request.Method == http.MethodOptions {
		header.Set("Access-Control-Allow-Methods", "GET, POST")
		header.Set("Access-Control-Allow-Headers", "Content-Type, X-Auth-Token, X-Requested-With")
	}
}

func (x *exchange) peerIP() string {
	host, _, _ := net.SplitHostPort(x.request.RemoteAddr)
	return host
}
