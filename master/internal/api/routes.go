package api

import (
	"archive/tar"
	"bytes"
	"cmp"
	"mime"
	"net/http"
	"time"

	"brine/internal/py/value"
)

func (h *handler) welcome(x *exchange) error {
	return x.answer(http.StatusOK, value.NewMap("return", "Welcome", "clients", clientNames()))
}

// sessionCommands turns away a caller without a token before it decodes the body.
func (x *exchange) sessionCommands() ([]command, error) {
	if _, err := x.token(); err != nil {
		return nil, err
	}
	return x.commands()
}

func (h *handler) runWithSession(x *exchange) error {
	commands, err := x.sessionCommands()
	if err != nil {
		return err
	}
	results, err := h.executeAs(x, commands...)
	if err != nil {
		return err
	}
	return x.succeed(results)
}

func (h *handler) runWithoutSession(x *exchange) error {
	commands, err := x.commands()
	if err != nil {
		return err
	}
	results, err := h.execute(x, commands...)
	if err != nil {
		return err
	}
	return x.succeed(results)
}

func (h *handler) grains(x *exchange) error {
	results, err := h.executeAs(x, newCommand("client", "local", "tgt", cmp.Or(x.rest, "*"), "fun", "grains.items"))
	if err != nil {
		return err
	}
	return x.succeed(results)
}

func (h *handler) startJobs(x *exchange) error {
	commands, err := x.sessionCommands()
	if err != nil {
		return err
	}
	for _, low := range commands {
		low.Set("client", "local_async")
	}
	results, err := h.executeAs(x, commands...)
	if err != nil {
		return err
	}
	links := []any{}
	for _, result := range results {
		if job, _ := result.(*value.Map); job.Has("jid") {
			links = append(links, value.NewMap("href", h.prefix+"/jobs/"+job.Text("jid")))
		}
	}
	return x.answer(http.StatusAccepted, value.NewMap("return", results, "_links", value.NewMap("jobs", links)))
}

func (h *handler) jobs(x *exchange) error {
	low := newCommand("client", "runner", "fun", "jobs.list_jobs")
	if x.rest != "" {
		low.Set("fun", "jobs.list_job").Set("jid", x.rest)
	}
	results, err := h.executeAs(x, low)
	if err != nil {
		return err
	}
	job, isMap := results[0].(*value.Map)
	if !isMap {
		return failf(http.StatusInternalServerError, "%s", value.Str(results[0]))
	}
	if x.rest == "" || h.tornado {
		return x.succeed(results)
	}
	returns := value.NewMap()
	for id := range job.Map("Result").Named() {
		returns.Set(id, job.Map("Result").Map(id).Get("return"))
	}
	return x.answer(http.StatusOK, value.NewMap("info", results, "return", []any{returns}))
}

func (h *handler) keys(x *exchange) error {
	low := newCommand("client", "wheel", "fun", "key.list_all")
	if x.rest != "" {
		low.Set("fun", "key.finger").Set("match", x.rest)
	}
	keys, err := wheelValue(h.executeAs(x, low))
	if err != nil {
		return err
	}
	return x.succeed(keys)
}

// wheelValue unwraps the result of one wheel command.
func wheelValue(results []any, err error) (*value.Map, error) {
	if err != nil {
		return nil, err
	}
	result, _ := results[0].(*value.Map)
	if data := result.Map("data"); !data.Bool("success") {
		return nil, badRequest("%s", value.Str(data.Get("return")))
	}
	return result.Map("data").Map("return"), nil
}

// makeKey has the master make and accept a key pair, and sends it as a tar file.
func (h *handler) makeKey(x *exchange) error {
	commands, err := x.commands()
	if err != nil {
		return err
	}
	low := commands[0]
	id := cmp.Or(low.text("mid"), low.text("id_"))
	low.Set("client", "wheel").Set("fun", "key.gen_accept").Set("id_", id).Delete("mid")
	pair, err := wheelValue(h.execute(x, low))
	if err != nil {
		return err
	}
	if pair.Len() == 0 {
		return failf(http.StatusConflict, "The minion %q has a key already; force replaces it.", id)
	}
	archive, err := keyArchive(pair)
	if err != nil {
		return err
	}
	x.writer.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": "saltkeys-" + id + ".tar"}))
	x.write(http.StatusOK, "application/x-tar", archive)
	return nil
}

func keyArchive(pair *value.Map) ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, file := range []struct {
		name, field string
		mode        int64
	}{{"minion.pub", "pub", 0o644}, {"minion.pem", "priv", 0o600}} {
		pem := pair.Text(file.field)
		if err := writer.WriteHeader(&tar.Header{Name: file.name, Mode: file.mode, Size: int64(len(pem)), ModTime: time.Now()}); err != nil {
			return nil, err
		}
		if _, err := writer.Write([]byte(pem)); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}
