package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/profiler"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
}

type junitSuite struct {
	junitCounts
	Skipped int         `xml:"skipped,attr"`
	Time    float64     `xml:"time,attr"`
	Started string      `xml:"timestamp,attr,omitempty"`
	Cases   []junitCase `xml:"testcase"`
	Out     string      `xml:"system-out"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Skipped *junitProblem `xml:"skipped"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Out     string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// add records a test. With no verdict there was no gate, and the test is skipped. Doubt
// is an error and not a skip, since CI systems show a suite of skipped tests as green.
func (s *junitSuite) add(class, name string, verdict profiler.Verdict, reason, detail string) {
	c := junitCase{Name: Line(name), Class: "fumble." + class}
	problem := &junitProblem{Message: Line(reason), Type: string(verdict), Text: Line(reason) + "\n" + detail}
	switch verdict {
	case "":
		c.Skipped, c.Out = &junitProblem{Message: problem.Message}, detail
		s.Skipped++
	case profiler.Pass:
		c.Out = problem.Text
	case profiler.Fail:
		c.Failure = problem
		s.Failures++
	default:
		problem.Message = string(verdict) + ": " + problem.Message
		c.Error = problem
		s.Errors++
	}
	s.Cases = append(s.Cases, c)
	s.Tests++
}

func writeJUnit(w io.Writer, r *profiler.Report, o Options) error {
	var s junitSuite
	for _, m := range r.Runs {
		s.Started = cmp.Or(s.Started, m.Started.UTC().Format("2006-01-02T15:04:05"))
		if !m.Ended.IsZero() {
			s.Time += float64(m.Ended.Sub(m.Started).Milliseconds()) / 1000
		}
	}
	for _, v := range r.ByVariant() {
		for _, e := range v.Edges {
			switch g := e.Gate; {
			case g != nil:
				s.add("gate", within(v, e.Edge), g.Verdict, g.Reason+aside(thresholds(g)), edgeText(v, e))
			case hasContract(e):
				s.add("gate", within(v, e.Edge), "", "no gate: set max_loss or --max-loss", edgeText(v, e))
			}
		}
		if v.Baseline != nil {
			s.addComparison(v, v.Baseline)
		}
	}
	switch {
	case r.Verdict == profiler.Unmeasured:
		s.add("run", "measurement", r.Verdict, r.Problem, "")
	case r.Stopped == "interrupted" || r.Stopped != "" && r.Verdict == "":
		why := fmt.Sprintf("the run stopped (%s) after %d of %d trials", r.Stopped, r.Trials.Observed, r.Trials.Planned)
		s.add("run", "measurement", profiler.Inconclusive, why, "")
	}
	return s.write(w, describe(r, o, fewCases), r.Verdict)
}

func edgeText(r *profiler.Report, e profiler.EdgeReport) string {
	one := *r
	one.Edges = []profiler.EdgeReport{e}
	var d document
	d.add(overview(&one))
	d.add(edgeSection(r, e))
	return d.text(Options{})
}

func writeComparisonJUnit(w io.Writer, c *profiler.Comparison, _ Options) error {
	var s junitSuite
	s.addComparison(&profiler.Report{}, c)
	return s.write(w, describeComparison(c), c.Verdict)
}

func (s *junitSuite) addComparison(of *profiler.Report, c *profiler.Comparison) {
	for _, e := range gatingChanges(c) {
		verdict := profiler.Pass
		reason := fmt.Sprintf("%s: the rate went from %s to %s",
			e.Verdict, rateRange(e.Base, nil), rateRange(e.New, nil))
		switch {
		case e.Verdict == string(profiler.Inconclusive):
			verdict = profiler.Inconclusive
		case e.Interval == nil && c.Verdict != profiler.Unmeasured:
			verdict = ""
		case e.Interval == nil:
			verdict = profiler.Unmeasured
		case e.Verdict == regression:
			verdict = profiler.Fail
		}
		if e.Interval != nil {
			reason += ", a change of " + points(e.Difference) + " points " + Interval(e.Interval)
		}
		s.add("baseline", within(of, e.name), verdict, reason, "")
	}
}

func (s *junitSuite) write(w io.Writer, d document, verdict profiler.Verdict) error {
	// Whatever the tests above say, the file must be as red as the exit code.
	if s.Failures+s.Errors == 0 && !slices.Contains([]profiler.Verdict{"", profiler.Pass}, verdict) {
		s.add("run", "verdict", verdict, "the run did not pass", "")
	}
	s.Name, s.Out = "fumble", d.text(Options{File: true})
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suite *junitSuite `xml:"testsuite"`
	}{junitCounts: s.junitCounts, Suite: s}, "", "  ")
	if err != nil {
		return err
	}
	// No attribute has a line break, so those in text can be left readable.
	_, err = io.WriteString(w, xml.Header+strings.ReplaceAll(string(text), "&#xA;", "\n")+"\n")
	return err
}
