package apiclient

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"

	"brine/internal/py/value"
	"brine/internal/salt/client"
)

// lowstate describes a job as the API takes it. The API has its own credentials
// and rules for resending, so those of job do not apply.
func lowstate(kind string, job client.Job) []any {
	low := value.NewMap("client", kind, "tgt", job.Target, "tgt_type", cmp.Or(job.TargetType, "glob"), "fun", job.Function)
	for name, item := range value.NewMap("arg", job.Args, "kwarg", job.Kwargs, "ret", job.Returner, "jid", job.JID,
		"metadata", job.Metadata, "timeout", seconds(job.Timeout.Seconds()),
		"gather_job_timeout", seconds(job.GatherTimeout.Seconds())).All() {
		if value.Truthy(item) {
			low.Set(name, item)
		}
	}
	return []any{low.Update(job.Extra)}
}

// seconds rounds up, because Salt takes whole seconds.
func seconds(exact float64) int { return int(math.Ceil(exact)) }

// result returns the answer's first result, or the failure that rest_tornado
// reports in its place under status 200.
func (a Answer) result() (any, error) {
	if len(a.Data.List("return")) == 0 {
		return nil, a.unknown()
	}
	switch text, _ := a.first().(string); {
	case text == "Failed to authenticate":
		return nil, &client.Refusal{Name: "AuthenticationError", Message: a.summary()}
	case strings.HasPrefix(text, "No minions matched the target."):
		return nil, client.ErrNoMinions
	case strings.HasPrefix(text, "Unexpected exception while handling request"), text == "Timeout waiting for runner to execute":
		return nil, a.unknown()
	}
	return a.first(), nil
}

func (c *Client) call(ctx context.Context, path string, lowstate []any) (any, Answer, error) {
	answer, err := c.Do(ctx, http.MethodPost, path, lowstate)
	if err != nil {
		return nil, answer, err
	}
	result, err := answer.result()
	return result, answer, err
}

func (c *Client) callForMap(ctx context.Context, path string, lowstate []any) (*value.Map, Answer, error) {
	result, answer, err := c.call(ctx, path, lowstate)
	fields, isMap := result.(*value.Map)
	if err == nil && !isMap {
		err = answer.unknown()
	}
	return fields, answer, err
}

// Local runs a job and returns the API's map from minion id to return, as it is.
// For a minion that did not answer, brine and rest_cherrypy of 3008 put the text that
// client.IsNoReturn knows, earlier ones put false, and rest_tornado leaves it out.
// An empty map is not an error: the caller judges it.
func (c *Client) Local(ctx context.Context, job client.Job) (*value.Map, Answer, error) {
	return c.callForMap(ctx, "/", lowstate("local", job))
}

// LocalAsync publishes a job through POST /.
func (c *Client) LocalAsync(ctx context.Context, job client.Job) (client.Published, Answer, error) {
	return c.publish(ctx, "/", job)
}

// PostMinions publishes a job through POST /minions.
func (c *Client) PostMinions(ctx context.Context, job client.Job) (client.Published, Answer, error) {
	return c.publish(ctx, "/minions", job)
}

func (c *Client) publish(ctx context.Context, path string, job client.Job) (client.Published, Answer, error) {
	reply, answer, err := c.callForMap(ctx, path, lowstate("local_async", job))
	published := client.Published{JID: reply.Text("jid"), Minions: reply.Strings("minions")}
	switch {
	case err != nil || published.JID != "":
	case reply.Len() == 0:
		err = client.ErrNoMinions
	default:
		err = answer.unknown()
	}
	return published, answer, err
}

// Job polls GET /jobs/JID, and returns the map from minion id to return so far.
func (c *Client) Job(ctx context.Context, jid string) (*value.Map, Answer, error) {
	answer, err := c.Do(ctx, http.MethodGet, "/jobs/"+url.PathEscape(jid), nil)
	if err != nil {
		return nil, answer, err
	}
	// rest_cherrypy puts the job under info, and rest_tornado under return.
	listed := answer.first()
	if info := answer.Data.List("info"); len(info) > 0 {
		listed = info[0]
	}
	job, _ := listed.(*value.Map)
	if !job.Has("Result") {
		return nil, answer, answer.unknown()
	}
	returns := value.NewMap()
	for id := range job.Map("Result").Named() {
		returns.Set(id, job.Map("Result").Map(id).Get("return"))
	}
	return returns, answer, nil
}

func callLowstate(kind string, call client.Call) []any {
	low := value.NewMap().Update(call.Kwargs)
	if len(call.Args) > 0 {
		low = value.NewMap("arg", call.Args, "kwarg", low)
	}
	return []any{low.Set("client", kind).Set("fun", call.Function)}
}

// Runner runs a runner and returns its value.
func (c *Client) Runner(ctx context.Context, call client.Call) (any, Answer, error) {
	return c.call(ctx, "/", callLowstate("runner", call))
}

// Wheel runs a wheel function and returns its value. rest_tornado has none.
func (c *Client) Wheel(ctx context.Context, call client.Call) (any, Answer, error) {
	reply, answer, err := c.callForMap(ctx, "/", callLowstate("wheel", call))
	if err == nil && !reply.Map("data").Bool("success") {
		err = fmt.Errorf("%w: %s failed: %.300s", client.ErrUnknown, call.Function, value.Str(reply.Map("data").Get("return")))
	}
	return reply.Map("data").Get("return"), answer, err
}
