package realsalt

import (
	"context"
	"errors"

	"brine/internal/py/value"
	"brine/internal/wire/pack"
	"brine/internal/wire/transport"
)

// Answers checks that one of a master's workers replies, which can be long after its port opens.
// Every release answers an empty get_token, without credentials or a line in its log.
func Answers(ctx context.Context, master transport.Endpoint) error {
	request, err := pack.Encode(value.NewMap("enc", "clear", "version", 3, "load", value.NewMap("cmd", "get_token")))
	if err != nil {
		return err
	}
	requester := transport.NewRequester(master)
	defer requester.Close()
	reply, err := requester.Request(ctx, request)
	if answer, _ := pack.DecodeMap(reply); answer.Map("load").Bool("cluster_retry") {
		return errors.New("it has not joined its cluster")
	}
	return err
}
