package api

import (
	"context"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
)

const (
	jsonType = "application/json"
	yamlType = "application/x-yaml"
	formType = "application/x-www-form-urlencoded"
)

// exchange is one request and its answer.
type exchange struct {
	writer  http.ResponseWriter
	request *http.Request
	// raw is the body as it came.
	raw []byte
	// rest is the path after the route's name.
	rest string
	// format is the media type of the answer.
	format string
}

func (x *exchange) context() context.Context { return x.request.Context() }

// negotiate picks the answer's format. It comes first, so that nothing is run whose result cannot be sent.
func (x *exchange) negotiate() error {
	accept := strings.Join(x.request.Header.Values("Accept"), ",")
	if accept == "" {
		return nil
	}
	best := 0.0
	for item := range strings.SplitSeq(accept, ",") {
		pattern, parameters, _ := mime.ParseMediaType(item) // A bad item matches nothing.
		quality, err := strconv.ParseFloat(parameters["q"], 64)
		if err != nil {
			quality = 1
		}
		for _, format := range []string{jsonType, yamlType} {
			if matches, _ := path.Match(pattern, format); matches && quality > best {
				x.format, best = format, quality
			}
		}
	}
	if best == 0 {
		return failf(http.StatusNotAcceptable, "The API answers only in %s or %s.", jsonType, yamlType)
	}
	return nil
}

func (x *exchange) answer(status int, body any) error {
	if x.format == yamlType {
		x.write(status, yamlType, []byte(saltyaml.Dump(body)))
		return nil
	}
	data, err := value.ToJSON(body)
	if err == nil {
		x.write(status, jsonType, data)
	}
	return err
}

func (x *exchange) succeed(result any) error {
	return x.answer(http.StatusOK, value.NewMap("return", result))
}

func (x *exchange) fail(f *failure) {
	if x.answer(f.status, f.body()) != nil {
		http.Error(x.writer, f.message, f.status)
	}
}

func (x *exchange) write(status int, mediaType string, data []byte) {
	header := x.writer.Header()
	header.Set("Content-Type", mediaType)
	header.Set("Content-Length", strconv.Itoa(len(data)))
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	x.writer.WriteHeader(status)
	_ = x.send(data) // Nobody is left to tell.
}

// send writes data through to the caller, and gives up on one that does not read.
func (x *exchange) send(data []byte) error {
	controller := http.NewResponseController(x.writer)
	_ = controller.SetWriteDeadline(time.Now().Add(peerTimeout))
	if _, err := x.writer.Write(data); err != nil {
		return err
	}
	if err := controller.Flush(); err != nil {
		return err
	}
	return controller.SetWriteDeadline(time.Time{})
}

// body decodes the request's body. An empty one is nil.
func (x *exchange) body() (any, error) {
	if len(x.raw) == 0 {
		return nil, nil
	}
	mediaType, _, _ := mime.ParseMediaType(x.request.Header.Get("Content-Type"))
	return decodeBody(mediaType, x.raw)
}

func decodeBody(mediaType string, raw []byte) (decoded any, err error) {
	switch mediaType {
	case jsonType:
		if decoded, err = value.ParseJSON(raw); err != nil {
			return nil, badRequest("Invalid JSON document: %v", err)
		}
	case yamlType, "text/yaml":
		if decoded, err = saltyaml.Load("", raw); err != nil {
			return nil, badRequest("Invalid YAML document: %v", err)
		}
	case "text/plain":
		if decoded, err = value.ParseJSON(raw); err != nil {
			return string(raw), nil //nolint:nilerr // Text need not be JSON.
		}
	case formType:
		return decodeForm(string(raw)), nil
	default:
		return nil, failf(http.StatusNotAcceptable, "Content type not supported: send %s, %s or %s.", jsonType, yamlType, formType)
	}
	return decoded, nil
}

// decodeForm reads a form as Salt does: a repeated field is a list, an empty one is
// dropped, and arg and kwarg are YAML. url.ParseQuery would refuse the bare
// semicolons and percent signs that `curl -d` sends.
func decodeForm(text string) *value.Map {
	form := value.NewMap()
	for field := range strings.SplitSeq(text, "&") {
		escapedName, escaped, _ := strings.Cut(field, "=")
		if escaped == "" {
			continue
		}
		name, item := unescape(escapedName), any(unescape(escaped))
		if name == "arg" || name == "kwarg" {
			item = saltyaml.Yamlify(unescape(escaped))
		}
		form.Set(name, append(form.List(name), item))
	}
	for name := range form.Named() {
		if items := form.List(name); len(items) == 1 && name != "arg" {
			form.Set(name, items[0])
		}
	}
	return form
}

// unescape leaves a percent sign that starts no escape as it is.
func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	parts := strings.Split(strings.ReplaceAll(text, "+", " "), "%")
	for i, part := range parts[1:] {
		plain, err := url.PathUnescape("%" + part)
		if err != nil {
			plain = "%" + part
		}
		parts[i+1] = plain
	}
	return strings.Join(parts, "")
}
