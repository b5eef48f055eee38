package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/fumbleprof/fumble/profiler"
)

// A figure is an SVG drawing. Its shapes carry their colours for paper, so it can be
// saved as it is; the page's style changes them for a dark screen. gonum/plot cannot
// link a mark to its trials, and would add milliseconds to every start of the binary.
type figure struct {
	Name, Title, Caption string
	Width, Height        float64
	Marks                []figureMark
}

// A figureMark is shapes that belong together, and the evidence that they lead to.
type figureMark struct {
	Label  string
	Trials Filter
	Shapes []shape
}

// A shape is a path, or else text.
type shape struct {
	Ink ink

	Path   string
	Stroke float64 // 0 fills the path
	Dashed bool

	Text   string
	X, Y   float64
	Anchor string
	Size   float64
	Bold   bool
}

// An ink is a class of the page's style, and its colour on paper.
type ink struct{ Class, Color string }

var (
	textInk  = ink{"ink", "#1c2024"}
	mutedInk = ink{"muted", "#60646c"}
	ruleInk  = ink{"rule", "#dfe1e6"}
	paperInk = ink{"paper", "#ffffff"}
	boxInk   = ink{"box", "#f0f1f4"}
	// lossInks go with lossSteps.
	lossInks  = []ink{{"loss0", "#1f7a68"}, {"loss1", "#946f00"}, {"loss2", "#c2510a"}, {"loss3", "#b01e45"}}
	lossSteps = []string{"none seen", "under 5%", "5–20%", "20% and up"}
)

// lossLook returns a colour, and a weight of line that says the same without it.
func lossLook(l profiler.Loss) (ink, float64) {
	if l.LossRate == nil || l.Lost == 0 && l.Undecided > 0 {
		return mutedInk, 1.25
	}
	step := oneIf(*l.LossRate > 0) + oneIf(*l.LossRate >= 0.05) + oneIf(*l.LossRate >= 0.2)
	return lossInks[step], stepWeight(step)
}

func stepWeight(step int) float64 { return 1.25 + float64(step) }

const (
	figureWidth = 340
	letterWidth = 6.6 // a little over the mean, for text of size 12
)

func figures(r *profiler.Report) []figure {
	all := []figure{graph(r), forest(r), scatter(r), harmPlot(r), variantPlot(r)}
	return slices.DeleteFunc(all, func(f figure) bool { return len(f.Marks) == 0 })
}

func (f *figure) draw(shapes ...shape) { f.Marks = append(f.Marks, figureMark{Shapes: shapes}) }

func (f *figure) link(label string, trials Filter, shapes ...shape) {
	f.Marks = append(f.Marks, figureMark{label, trials, shapes})
}

func path(color ink, stroke float64, format string, points ...any) shape {
	return shape{Ink: color, Stroke: stroke, Path: fmt.Sprintf(format, points...)}
}

func line(color ink, stroke, x1, y1, x2, y2 float64) shape {
	return path(color, stroke, "M%.1f %.1fL%.1f %.1f", x1, y1, x2, y2)
}

func dot(color ink, x, y, r float64) shape {
	return path(color, 0, "M%.1f %.1fa%[3]g %[3]g 0 1 0 %[4]g 0a%[3]g %[3]g 0 1 0 -%[4]g 0", x-r, y, r, 2*r)
}

// box is a rectangle with round corners, by its centre.
func box(color ink, x, y, w, h float64) shape {
	const outline = "M%.1f %.1fh%.1[3]fq6 0 6 6v%.1[4]fq0 6 -6 6h-%.1[3]fq-6 0 -6 -6v-%.1[4]fq0 -6 6 -6z"
	return path(color, 0, outline, x-w/2+6, y-h/2, w-12, h-12)
}

// label is text whose middle is at the height y.
func label(color ink, text string, x, y float64, anchor string) shape {
	return shape{Ink: color, Text: text, X: math.Round(x), Y: math.Round(y + 4), Anchor: anchor, Size: 12}
}

func small(text string, x, y float64, anchor string) shape {
	s := label(mutedInk, text, x, y, anchor)
	s.Size = 11
	return s
}

func (s shape) bold() shape {
	s.Bold = true
	return s
}

func textWidth(text string) float64 { return letterWidth * float64(width(text)) }

// An axis maps rates from zero to a round number onto a stretch of the figure.
type axis struct {
	from, to, step float64
	steps          int
}

func newAxis(from, to, most float64) axis {
	for _, step := range []float64{0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1} {
		if steps := int(math.Ceil(most / step)); steps <= 5 {
			return axis{from, to, step, max(steps, 1)}
		}
	}
	return axis{from, to, 0.25, min(int(math.Ceil(most/0.25)), 4)}
}

func (a axis) at(rate float64) float64 { return a.from + (a.to-a.from)*rate/(a.step*float64(a.steps)) }

func (a axis) ticks() (rates []float64) {
	for i := range a.steps + 1 {
		rates = append(rates, float64(i)*a.step)
	}
	return rates
}
