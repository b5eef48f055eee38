package report

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"

	"github.com/fumbleprof/fumble/profiler"
)

//go:embed page
var pageFiles embed.FS

// manyCases is how many cases of an edge the page lists.
const manyCases = 40

type htmlRenderer struct {
	sample
	options Options
	// linked lists the filters that the page links to, in its order. Only they get evidence.
	linked []Filter
	seen   map[Filter]bool
	// reference is the variant whose figures name none.
	reference string
}

func newHTML(o Options) Renderer {
	return &htmlRenderer{sample: sample{groups: map[Filter]group{}}, options: o}
}

// A page is the input of the templates.
type page struct {
	Name     string
	Verdict  profiler.Verdict
	About    []string
	Answers  []fact
	Next     string
	Warnings []string
	Figures  []figure
	// Overview comes before the figures, and Sections after them.
	Overview, Sections []section
	Manifests          []manifestSection

	Body     template.HTML
	Style    template.CSS
	Script   template.JS
	Policy   string
	Evidence evidence
}

func (h *htmlRenderer) Render(w io.Writer, r *profiler.Report) error {
	h.linked, h.seen, h.reference = nil, map[Filter]bool{}, r.Variant
	h.settle(r)
	functions := template.FuncMap{"link": h.link, "plain": Line, "name": nameParts, "tone": toneOf}
	templates, err := template.New("").Funcs(functions).ParseFS(pageFiles, "page/*.html")
	if err != nil {
		return err
	}
	p := newPage(r, h.options)
	var body bytes.Buffer
	if err := templates.ExecuteTemplate(&body, "body", p); err != nil {
		return err
	}
	p.Body = template.HTML(body.String())
	p.Evidence = h.evidence(h.linked, func(f Filter) string {
		if h.options.Show == nil {
			return ""
		}
		if len(r.Variants) > 1 {
			f.Variant = cmp.Or(f.Variant, r.Variant)
		}
		return Line(strings.Join(h.options.Show(r, f.flags()...), " "))
	})
	style, script := asset("style.css"), asset("course.js")+asset("script.js")
	p.Style, p.Script = template.CSS(style), template.JS(script)
	// Should any text of a workflow ever get through as markup, the browser still runs and loads nothing of it.
	p.Policy = "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; " +
		"style-src " + digest(style) + "; script-src " + digest(script)
	return templates.ExecuteTemplate(w, "page", p)
}

func newPage(r *profiler.Report, o Options) page {
	d := describe(r, o, manyCases)
	p := page{
		Name: workflowName(r), Verdict: r.Verdict, About: d.about, Answers: d.answers,
		Next: strings.Join(d.next, " "), Warnings: d.warnings, Figures: figures(r), Manifests: manifestSections(r),
	}
	var extra document
	extra.add(causeSection(r))
	extra.add(outcomeSection(r))
	extra.add(itemMatrix(r))
	p.Sections = extra.sections
	for i, s := range d.sections {
		if i == 0 && s.Title == "" {
			p.Overview = append(p.Overview, s)
		} else {
			p.Sections = append(p.Sections, s)
		}
	}
	return p
}

// nameParts splits an edge after its arrow, which is where a narrow screen should break it.
func nameParts(name string) []string { return strings.SplitAfterN(Line(name), "->", 2) }

func workflowName(r *profiler.Report) string {
	switch {
	case len(r.Runs) == 0:
		return "Handoffs in recorded traces"
	case r.Runs[0].Example != "":
		return "The " + r.Runs[0].Example + " example"
	}
	return shortened(cmp.Or(r.Runs[0].Command, "The workflow"), 70)
}

// asset has LF line ends however it was checked out, since a browser takes its digest after reading it that way.
func asset(name string) string {
	text, _ := pageFiles.ReadFile("page/" + name) // it is embedded
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// link returns the address of a figure's evidence, or "" if it has none.
func (h *htmlRenderer) link(f Filter) string {
	if f.Variant == h.reference {
		f.Variant = ""
	}
	if h.groups[f] == nil {
		return ""
	}
	if !h.seen[f] {
		h.seen[f], h.linked = true, append(h.linked, f)
	}
	return "#" + f.fragment()
}
