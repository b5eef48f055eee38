package config

import (
	"cmp"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// Keys lists the keys that each section of the config allows. The top level is "".
var Keys = map[string][]string{
	"":         {"version", "workflow", "agents", "items", "edges", "judge", "notice", "upstream", "redact", "success", "variants", "prices"},
	"workflow": {"command", "timeout", "cases", "cluster", "workspace", "episodes", "handover", "scripted", "stop_at", "service", "resume", "warm"},
	"service":  {"start", "ready", "listen"},
	"episode":  {"agent", "command"},
	"agent":    {"prompt", "task", "tools", "model", "header", "helper", "a2a"},
	"a2a":      {"url", "env", "caller"},
	"item":     {"claim", "match", "pattern", "path", "equals", "attachment", "every", "in", "noticed", "status"},
	"edge":     {"requires", "max_loss", "min_detection", "carries", "window", "restate", "when", "handoffs", "always", "unreadable"},
	"judge":    {"model", "base_url", "provider", "key_env", "jobs"},
	"notice":   {"tools"},
	"success":  {"command", "requires"},
	"variant":  {"env", "command", "model", "instruct", "restore"},
	"price":    {"input", "cached", "output"},
	"upstream": {"openai", "anthropic", "gemini", "vertex", "azure", "anthropic-foundry", "anthropic-vertex", "bedrock", "ollama", "variables"},
}

const defaultTimeout = 5 * time.Minute

// Parse reads a config's text. Name is for messages, and dir is where its paths start.
func Parse(name, dir, text string) (*Config, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	c := &Config{Name: name, Dir: dir, Text: text, Workflow: Workflow{Timeout: defaultTimeout}, lines: map[string]int{}}
	r := &reader{name: name, source: text}
	root := r.document(text)
	if r.err != nil {
		return nil, r.err
	}
	r.version(root)
	top := r.fields(root, Keys[""])
	for _, section := range []struct {
		key  string
		read func(*Config, *yaml.Node)
	}{
		{"workflow", r.workflow}, {"agents", r.agents}, {"items", r.items}, {"edges", r.edges},
		{"judge", r.judge}, {"notice", r.notice}, {"upstream", r.upstream}, {"redact", r.redact},
		{"success", r.success}, {"variants", r.variants}, {"prices", r.prices},
	} {
		if n := top[section.key]; n != nil {
			section.read(c, n)
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	c.Slip, c.Environ = r.slip, c.readEnviron()
	return c, nil
}

// version is read before any other key, since a newer file may have keys that this build does not know.
func (r *reader) version(root *yaml.Node) {
	r.entries(root, func(key, value *yaml.Node) {
		if key.Value != "version" || r.text(value) == "1" {
			return
		}
		if n, _ := strconv.Atoi(value.Value); n > 1 {
			r.fail(value, "version %d is newer than this fumble reads; upgrade fumble", n)
		}
		r.fail(value, "unknown version %q; write `version: 1`", value.Value)
	})
}

func (r *reader) workflow(c *Config, n *yaml.Node) {
	f, w := r.fields(n, Keys["workflow"]), &c.Workflow
	w.Command, w.Cases, w.Workspace = r.command(f["command"]), r.text(f["cases"]), r.text(f["workspace"])
	w.Handover, w.Scripted = r.text(f["handover"]), r.flag(f["scripted"])
	if tools := r.list(f["stop_at"]); len(tools) > 0 {
		w.StopAt = tools
	}
	if i := slices.IndexFunc(w.StopAt, func(tool string) bool { return strings.ContainsAny(tool, ",;*?()") }); i >= 0 {
		r.fail(f["stop_at"], "no tool is named %q; list each by its whole name, as in [issue_refund, send_email]", w.StopAt[i])
	}
	w.ClusterByCase = r.choice(f["cluster"], "trial", "case") == "case"
	if w.ClusterByCase && w.Cases == "" {
		r.fail(f["cluster"], "there are no cases to cluster by; add `cases: FILE`")
	}
	if at := f["timeout"]; at != nil {
		var err error
		w.Timeout, err = time.ParseDuration(strings.ReplaceAll(r.text(at), " ", ""))
		if err != nil || w.Timeout <= 0 {
			r.fail(at, "%q is not a length of time; give a unit, as in 90s or 5m", at.Value)
		}
	}
	w.Service, w.Resume, w.Warm = r.service(f["service"]), r.command(f["resume"]), r.flag(f["warm"])
	episodes, other := f["episodes"], cmp.Or(f["service"], f["resume"], f["warm"])
	switch {
	case episodes == nil && w.Handover != "":
		r.fail(f["handover"], "a handover file needs `episodes` to pass between")
	case episodes == nil:
	case other != nil:
		r.fail(other, "`service`, `resume` and `warm` go with `workflow.command`, and not with episodes")
	case !w.Command.Empty():
		r.fail(episodes, "each episode has its own command; remove `workflow.command`")
	case episodes.Kind != yaml.SequenceNode || len(episodes.Content) < 2:
		r.fail(episodes, "list at least two episodes, each as `- {agent: NAME, command: COMMAND}`")
	case w.Handover == "":
		r.fail(episodes, "name the file that passes between episodes, as in `handover: PROGRESS.md`")
	case !filepath.IsLocal(w.Handover):
		r.fail(f["handover"], "the handover file must lie inside the workspace; give a relative path without ..")
	default:
		for _, element := range episodes.Content {
			e := r.fields(element, Keys["episode"])
			if e["agent"] == nil || e["command"] == nil {
				r.fail(element, "an episode needs both `agent` and `command`")
			}
			w.Episodes = append(w.Episodes, Episode{r.agentName(e["agent"]), r.command(e["command"])})
		}
	}
}

func (r *reader) service(n *yaml.Node) Service {
	if n == nil {
		return Service{}
	}
	f := r.fields(n, Keys["service"])
	s := Service{Start: r.command(f["start"]), Ready: r.text(f["ready"]), Listen: r.text(f["listen"])}
	host, port, _ := net.SplitHostPort(s.Listen)
	number, _ := strconv.ParseUint(port, 10, 16)
	switch {
	case s.Start.Empty() == (s.Listen == ""):
		r.fail(n, "give one of `start`, the command that starts a copy, and `listen`, the address at which a running service calls its model")
	case s.Listen != "" && s.Ready != "":
		r.fail(f["ready"], "`ready` is for a service that fumble starts; remove it")
	case s.Listen != "" && (host == "" || number == 0 || strings.Contains(s.Listen, "/")):
		r.fail(f["listen"], "write a host and a port, as in 127.0.0.1:8650")
	case s.Ready != "" && !strings.HasPrefix(s.Ready, "/"):
		r.fail(f["ready"], "write the path alone, as in /health")
	}
	return s
}

func (r *reader) command(n *yaml.Node) Command {
	if n == nil || n.Kind != yaml.SequenceNode {
		line := r.text(n)
		if words := strings.SplitN(line, " ", 2); strings.Contains(words[0], "\u00a0") {
			r.fail(n, "the command has a no-break space; replace it with a plain one")
		}
		return Command{Shell: line}
	}
	var c Command
	for _, arg := range n.Content {
		if arg.Kind != yaml.ScalarNode || len(c.Args) == 0 {
			r.text(arg)
		}
		c.Args = append(c.Args, arg.Value)
	}
	return c
}

func (r *reader) judge(c *Config, n *yaml.Node) {
	f := r.fields(n, Keys["judge"])
	c.Judge = &Judge{
		Provider: cmp.Or(r.choice(f["provider"], "openai", "anthropic", "local"), "openai"), Model: r.text(f["model"]),
		BaseURL: r.address(f["base_url"]), KeyEnv: r.variable(f["key_env"]),
	}
	if c.Judge.Model == "" && !c.Judge.IsLocal() {
		r.fail(n, "name the judge's `model`, or write `provider: local`, or remove `judge` to use the offline one")
	}
	if at := cmp.Or(f["base_url"], f["key_env"]); at != nil && c.Judge.IsLocal() {
		r.fail(at, "the local judge has no address or key; for a model on a server of your own, write `provider: openai`")
	}
	if at := f["jobs"]; at != nil {
		c.Judge.Jobs, _ = strconv.Atoi(r.text(at))
		if c.Judge.Jobs < 1 {
			r.fail(at, "`jobs` must be a whole number, 1 or more")
		}
	}
}

func (r *reader) notice(c *Config, n *yaml.Node) {
	c.NoticeTools = r.list(r.fields(n, Keys["notice"])["tools"])
}

// upstream takes an address for each provider. One address alone is OpenAI's.
func (r *reader) upstream(c *Config, n *yaml.Node) {
	if n.Kind == yaml.ScalarNode {
		c.Upstream = map[string]string{"openai": r.address(n)}
		return
	}
	c.Upstream = map[string]string{}
	f := r.fields(n, Keys["upstream"])
	for _, key := range Keys["upstream"] {
		switch {
		case f[key] == nil:
		case key == "variables":
			c.UpstreamVariables = map[string]string{}
			r.entries(f[key], func(name, value *yaml.Node) { c.UpstreamVariables[r.variable(name)] = r.address(value) })
		default:
			c.Upstream[key] = r.address(f[key])
		}
	}
}

func (r *reader) redact(c *Config, n *yaml.Node) {
	r.findSlips(n)
	for _, expression := range r.list(n) {
		pattern, err := regexp.Compile(expression)
		if err != nil {
			r.fail(n, "%v; write RE2", err)
		} else if pattern.MatchString("") {
			r.fail(n, "`%s` matches empty text; require at least one character", expression)
		}
		c.Redact = append(c.Redact, pattern)
	}
}

// address refuses credentials, because the config is copied into every run's manifest.
func (r *reader) address(n *yaml.Node) string {
	text := r.text(n)
	if n == nil {
		return ""
	}
	if u, err := url.Parse(text); err != nil || u.Host == "" || !slices.Contains([]string{"http", "https"}, u.Scheme) {
		r.fail(n, "this is not an address; write it as http://localhost:8080/v1")
	} else if u.User != nil {
		r.fail(n, "the config is stored with each run, so keep credentials out of it; set them in the environment")
	}
	return text
}

func (r *reader) variable(n *yaml.Node) string {
	text := r.text(n)
	if n != nil && !regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(text) {
		r.fail(n, "give the name of an environment variable here, not its value")
	}
	return text
}
