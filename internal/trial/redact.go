package trial

import (
	"crypto/sha256"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/text"
	"github.com/fumbleprof/fumble/traces"
)

// Redacted stands where text was taken out of the record.
const Redacted = "[redacted]"

// minSecret leaves alone placeholders such as "test" and "unused", which would blank ordinary words.
const minSecret = 8

// A Redactor takes credentials, and whatever the config's `redact` names, out of a record.
type Redactor struct {
	Patterns []*regexp.Regexp
	Secrets  []string
	// Hides reports whether an item could be found in before and cannot in after.
	// Such a record is marked incomplete, since the item would read as lost.
	Hides func(before, after string) bool
}

// EnvironmentSecrets returns the values of variables whose names say that they are credentials.
func EnvironmentSecrets() []string {
	named := regexp.MustCompile(`(?i)(?:KEY|TOKEN|SECRET|PASSWORD)$`)
	var secrets []string
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); named.MatchString(name) && len(value) >= minSecret {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// Secret returns text without the credentials.
func (r Redactor) Secret(text string) string {
	for _, secret := range r.Secrets {
		// A key has more than letters in it; "placeholder" is not one.
		if len(secret) >= minSecret && strings.Contains(text, secret) && (len(secret) > 15 || strings.Trim(secret, "abcdefghijklmnopqrstuvwxyz") != "") {
			text = strings.ReplaceAll(text, secret, Redacted)
		}
	}
	return text
}

// Text returns text without the credentials or the patterns' matches, also where JSON escapes hide them.
func (r Redactor) Text(s string) string {
	if s = r.Secret(s); len(r.Patterns) == 0 {
		return s
	}
	var edits []traces.Edit
	for _, l := range text.Layers(s) {
		for _, pattern := range r.Patterns {
			for _, at := range pattern.FindAllStringIndex(l.Text, -1) {
				edits = append(edits, traces.Edit{Span: traces.Span{Start: l.Raw(at[0]), End: l.Raw(at[1])}, Text: Redacted})
			}
		}
	}
	return traces.Apply([]traces.Message{traces.Say("", s)}, edits)[0].Text()
}

// Trial returns a copy of the trial that is fit to store.
func (r Redactor) Trial(original *traces.Trial) *traces.Trial {
	const hidden = "a `redact` pattern hides an item"
	t := *original
	seen := map[string]string{} // history repeats
	messages := func(list []traces.Message, incomplete *string) (out []traces.Message, changed bool) {
		out = slices.Clone(list)
		for i, m := range list {
			out[i].Name = r.Text(m.Name)
			for j, part := range m.Parts {
				text, ok := seen[part.Text]
				if !ok {
					text = r.Text(part.Text)
					seen[part.Text] = text
				}
				if text == part.Text {
					continue
				}
				if changed = true; *incomplete == "" && r.Hides(part.Text, text) {
					*incomplete = hidden
				}
				out[i].Parts = slices.Clone(out[i].Parts)
				out[i].Parts[j].Text = text
			}
		}
		return out, changed
	}
	t.Calls, t.Handoffs, t.Outputs = slices.Clone(t.Calls), slices.Clone(t.Handoffs), slices.Clone(t.Outputs)
	for i, original := range t.Calls {
		c, changed := *original, false
		c.Context, _ = messages(c.Context, &c.Incomplete)
		c.Output, changed = messages(c.Output, &c.OutputIncomplete)
		c.Error, c.Edits, c.Headers = r.Text(c.Error), r.edits(c.Edits), r.values(c.Headers)
		// A stream can split a secret between chunks, so a raw reply that holds one is not kept at all.
		if c.Reply != nil && (changed || r.Text(c.Reply.Body) != c.Reply.Body) {
			c.Reply = &traces.Reply{Status: c.Reply.Status, ContentType: c.Reply.ContentType}
		}
		t.Calls[i] = &c
	}
	for i := range t.Handoffs {
		h := &t.Handoffs[i]
		h.Held, _ = messages(h.Held, &h.Incomplete)
		h.Sent, _ = messages(h.Sent, &h.Incomplete)
		h.Received, _ = messages(h.Received, &h.Incomplete)
	}
	for i := range t.Outputs {
		t.Outputs[i].Text = r.Text(t.Outputs[i].Text)
	}
	if t.Injection != nil {
		injection, changed := *t.Injection, false
		injection.Before, changed = messages(injection.Before, &injection.Void)
		injection.Void, injection.Edits, t.Injection = r.Text(injection.Void), r.edits(injection.Edits), &injection
		if changed {
			injection.Edits = nil // their offsets no longer fit
		}
	}
	t.Stdout, t.Stderr, t.Failure, t.Case = r.Text(t.Stdout), r.Text(t.Stderr), r.Text(t.Failure), r.caseName(t.Case)
	t.Values, t.Unread = r.values(t.Values), slices.Clone(t.Unread)
	for i := range t.Unread {
		t.Unread[i] = r.Text(t.Unread[i])
	}
	return &t
}

// caseName keeps cases apart whose names are redacted.
func (r Redactor) caseName(name string) string {
	text := r.Text(name)
	if text == name {
		return name
	}
	// Too short to confirm a guess at the name. Letters, since a pattern is likely to be for digits.
	digest := sha256.Sum256([]byte(name))
	for i := range 4 {
		digest[i] = 'a' + digest[i]%26
	}
	return text + " " + string(digest[:4])
}

func (r Redactor) values(values map[string]string) map[string]string {
	values = maps.Clone(values)
	for name, value := range values {
		values[name] = r.Text(value)
	}
	return values
}

func (r Redactor) edits(edits []traces.Edit) []traces.Edit {
	edits = slices.Clone(edits)
	for i := range edits {
		edits[i].Text = r.Text(edits[i].Text)
	}
	return edits
}
