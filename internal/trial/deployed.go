package trial

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/fumbleprof/fumble/internal/wire/proxy"
)

// A deployment is a service that is already up, and calls its model at fumble's front. Variants share it.
type deployment struct {
	front   *proxy.Front
	address string
	// Until a call has borne a trial's trace, a trial needs the one turn.
	turn   chan struct{}
	proven atomic.Bool
	// fault ends the run once a trial has shown that calls do not bear it. The turn guards it.
	fault error
}

func listen(server *proxy.Server, address string) (*deployment, error) {
	front, err := server.Listen(address)
	if err != nil {
		return nil, fmt.Errorf("workflow.service: cannot listen on %s: %w", address, err)
	}
	return &deployment{front: front, address: address, turn: make(chan struct{}, 1)}, nil
}

// deployed launches the client of a deployment.
type deployed struct {
	command
	*deployment
}

func (l deployed) reserve(ctx context.Context, _ Spec) (launcher, error) {
	select {
	case l.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	err, isFirst := l.fault, !l.proven.Load()
	if err != nil || !isFirst {
		<-l.turn
	}
	return visit{l, isFirst}, err
}

// A visit is one trial of a deployment.
type visit struct {
	deployed
	hasTurn bool
}

func (v visit) launch(ctx context.Context, w *watcher, env []string) error {
	others := v.front.Others()
	w.trial.Service = true
	err := v.command.launch(ctx, w, append(slices.Clip(env), "TRACEPARENT="+v.front.Admit(w.session)))
	others = v.front.Others() - others
	if w.trial.Untraced = others > 0; err != nil || !v.hasTurn {
		return err
	}
	switch {
	case w.session.Requests() > 0:
		v.proven.Store(true)
	case others > 0:
		v.fault = proxy.UnsafeError(fmt.Sprintf("%d calls came to %s during trial %d, and none bore its trace, so no more trials were run. "+
			"The client must send $TRACEPARENT as the `traceparent` header, and the service must pass that header on with each model call: "+
			"OpenTelemetry's instrumentation of its web server and its HTTP client does", others, v.address, w.Number))
	case w.trial.Failure == "":
		v.fault = proxy.UnsafeError(fmt.Sprintf("no call came to %[1]s during trial %[2]d, so no more trials were run. "+
			"Set the service's base URL to it, as in OPENAI_BASE_URL=http://%[1]s/v1, and have it pass on the `traceparent` "+
			"header, which the client takes from $TRACEPARENT", v.address, w.Number))
	}
	return v.fault
}

func (v visit) close() {
	if v.hasTurn {
		<-v.turn
	}
}
