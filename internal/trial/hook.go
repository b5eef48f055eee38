package trial

import (
	"cmp"
	"errors"

	"github.com/fumbleprof/fumble/internal/wire/proxy"
	"github.com/fumbleprof/fumble/traces"
)

// Vary implements proxy.Hook. It names the agent on the call, since the config may know it by what is changed.
func (w *watcher) Vary(call *traces.Call) (model, instruction string) {
	agents, v := w.config.Agents.Matching(call), w.runner.variant
	if len(agents) != 1 {
		return "", ""
	}
	model, instruction = v.Model[agents[0].Name], v.Instruct[agents[0].Name]
	if model == call.Model {
		model = ""
	}
	if model+instruction != "" {
		call.Agent, w.trial.Varied = agents[0].Name, true
	}
	return model, instruction
}

// Intervene implements proxy.Hook. A twin's fault meets the call with the variant's claims restored.
func (w *watcher) Intervene(call *traces.Call) (action proxy.Action) {
	var opened []opening
	for _, c := range w.tracker.Add(call) {
		if !w.direct[c.Edge] {
			opened = append(opened, w.open(c))
		}
	}
	visit, sent := w.tracker.Visit(call), call.Context
	action.Edits = w.restoreCall(call, visit, opened)
	if w.Intervention == nil {
		return action
	}
	if action.Edits != nil {
		call.Context = traces.Apply(sent, action.Edits)
	}
	action.Edits = compose(sent, action.Edits, w.Intervention.call(w.ctx, call, visit, opened))
	call.Context = sent
	if err := w.refusal(call.Start); errors.Is(err, errHalt) {
		action.Halt = true
	} else if err != nil {
		action.Refusal = err.Error()
	}
	return action
}

// Replay implements proxy.Hook. A twin is served its own trial's replies until its fault, so that the fault meets
// the handoff that was observed. A variant is served the reference's until a request differs, and none after.
func (w *watcher) Replay(call *traces.Call) *traces.Reply {
	if w.halted {
		return nil
	}
	var own, shared *traces.Reply
	if w.Intervention != nil && !w.Intervention.diverged() {
		own = w.own.take(call)
	}
	if r := w.runner; r.proxy.Target(call.Route) == r.reference.proxy.Target(call.Route) {
		shared = w.shared.take(call)
	}
	if shared == nil {
		w.shared.recorded = nil
	}
	return cmp.Or(own, shared)
}
