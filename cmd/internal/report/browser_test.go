//go:build live

package report

import (
	"context"
	"encoding/xml"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/fumbleprof/fumble/examples"
	"github.com/fumbleprof/fumble/internal/clitest"
)

var screenshots = flag.String("screenshots", "", "a folder to save each view of each page in")

// A tab is a headless Chromium that can reach no host.
type tab struct {
	*testing.T
	ctx context.Context
}

func newTab(t *testing.T) tab {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal("this test needs Chromium: apt-get update && apt-get install -y chromium")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 8*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.NoSandbox, chromedp.DisableGPU,
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	b, done := tab{t, ctx}, make(chan struct{})
	b.do(chromedp.Navigate("about:blank"))
	// An exception, a blocked load and a breach of the page's policy all come to the console.
	messages := chromedp.Console(ctx)
	go func() {
		defer close(done)
		for message, err := range messages {
			if err != nil {
				return
			}
			t.Errorf("the console says: %s", message.Text)
		}
	}()
	t.Cleanup(func() {
		cancel()
		<-done
	})
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func (b tab) eval(expression string) string {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.Fatal(err)
	}
	return value
}

// want waits for a condition.
func (b tab) want(condition string) {
	b.Helper()
	for deadline := time.Now().Add(30 * time.Second); b.eval("Boolean("+condition+")") != "true"; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatal("never true: ", condition)
		}
	}
}

// look checks the page as it stands in both themes, on a desktop and a phone.
func (b tab) look(name string) {
	b.Helper()
	b.print(name)
	for theme, background := range map[string]string{"light": "rgb(255, 255, 255)", "dark": "rgb(20, 22, 26)"} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
			b.Fatal(err)
		}
		for _, width := range []int64{360, 1280} {
			b.do(chromedp.EmulateViewport(width, 800))
			b.want(fmt.Sprintf("innerWidth === %d && getComputedStyle(document.body).backgroundColor === %q", width, background))
			if over := b.eval(`[document.documentElement, dialog].filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.tagName)`); over != "" {
				b.Errorf("%s: %s scrolls sideways at %d pixels", name, over, width)
			}
			if cut := b.eval(`[...document.querySelectorAll("svg text")].filter((text) => {
				const box = text.getBBox(), view = text.ownerSVGElement.viewBox.baseVal;
				return box.x < 0 || box.y < 0 || box.x + box.width > view.width || box.y + box.height > view.height;
			}).map((text) => text.textContent)`); cut != "" {
				b.Errorf("%s: a plot cuts off %s", name, cut)
			}
			if *screenshots == "" {
				continue
			}
			shoot := chromedp.FullScreenshot(100)
			if b.eval("dialog.open") == "true" {
				shoot = chromedp.CaptureScreenshot()
			}
			image, err := chromedp.Run(b.ctx, shoot)
			if err == nil {
				err = os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%s-%d.png", name, theme, width)), image, 0o666)
			}
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}

func (b tab) openExample(name string) {
	dir := b.TempDir()
	clitest.Run(b, dir, "profile", "--example", name, "--trials", "60", "--max-loss", "5%", "--guard", "-o", "report.html")
	b.do(chromedp.Navigate("file://" + filepath.Join(dir, "report.html")))
}

// openEveryLink follows each link, picks its last trial, and returns those that showed nothing.
const openEveryLink = `[...document.querySelectorAll("main a")].filter((link) => {
	link.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
	buttons().at(-1).click();
	return !dialog.open || !document.querySelector("#exhibit h3");
}).map((link) => link.getAttribute("href"))`

func TestEachExampleInABrowser(t *testing.T) {
	b := newTab(t)
	for _, name := range examples.Names() {
		b.openExample(name)
		b.want(`document.querySelectorAll("figure svg a").length > 1 && performance.getEntriesByType("resource").length === 0`)
		b.look(name)
		if dead := b.eval(openEveryLink); dead != "" {
			t.Errorf("%s: nothing is behind %s", name, dead)
		}
	}
}

func TestEvidenceByKeyboard(t *testing.T) {
	b := newTab(t)
	b.openExample("pipeline")
	b.do(chromedp.KeyEvent(kb.Tab))
	link := b.eval(`document.activeElement.getAttribute("href")`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.want(`dialog.open && /held.*,sent.*,received/.test([...dialog.querySelectorAll("h4")].map((h) => h.textContent))`)
	b.want(`document.querySelector("#exhibit mark")`)
	first := b.eval(`dialog.querySelector("h3").textContent`)
	b.do(chromedp.KeyEvent(kb.ArrowRight))
	b.want(fmt.Sprintf(`dialog.querySelector("h3").textContent !== %q && document.activeElement === buttons()[1]`, first))
	b.look("lost")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.want(fmt.Sprintf(`!dialog.open && !location.hash && document.activeElement.getAttribute("href") === %q`, link))

	b.do(chromedp.Click(`td a[href="#injected/planner-%3Ebuilder/budget"]`), chromedp.Reload())
	b.want(`dialog.open && document.querySelector("#exhibit del").textContent.includes("$4,200")`)
	b.want(`/\d invented.*\d noticed/.test(trials.textContent) && dialog.textContent.includes("on purpose")`)
	b.look("twin")
}

// showing is the condition that the open exhibit has that heading.
func showing(heading string) string {
	return fmt.Sprintf(`dialog.open && dialog.querySelector("h3").textContent === %q`, heading)
}

func TestAnAddressNamesTheVeryHandoff(t *testing.T) {
	b := newTab(t)
	b.openExample("supervisor")
	b.do(chromedp.Click(`td a[href="#lost/researcher-%3Esupervisor"]`))
	b.eval(`buttons().at(-1).click()`)
	const place = `dialog.querySelector("h3").textContent + dialog.querySelector("li.here").value`
	picked := b.eval(place)
	b.do(chromedp.Reload())
	b.want(fmt.Sprintf(`dialog.open && %s === %q && document.activeElement === buttons().at(-1)`, place, picked))
	b.look("threads")

	b.do(chromedp.Click(`.course li a`))
	b.want(fmt.Sprintf(`%s !== %q`, place, picked))
	step := b.eval(place)
	for _, move := range [][2]string{
		{"history.back()", fmt.Sprintf("%s === %q", place, picked)}, {"history.back()", "!dialog.open && !location.hash"},
		{"history.go(2)", fmt.Sprintf("dialog.open && %s === %q", place, step)},
		{"dialog.close()", "!location.hash"}, {"history.back()", fmt.Sprintf("dialog.open && %s === %q", place, step)},
	} {
		b.eval(move[0])
		b.want(move[1])
	}
}

func TestALossLeadsToItsCause(t *testing.T) {
	b := newTab(t)
	b.openExample("pipeline")
	b.do(chromedp.Click(`td a[href="#upstream/builder-%3Ereviewer"]`))
	b.look("upstream")
	trial := b.eval(`buttons()[0].textContent`)
	b.do(chromedp.Focus(`#exhibit dd a`), chromedp.KeyEvent(kb.Enter))
	b.want(showing("Trial "+trial+", planner->builder: lost") + ` && dialog.contains(document.activeElement)`)

	b.openExample("shift-change")
	b.do(chromedp.Click(`td a[href^="#reset/"]`))
	b.want(`dialog.querySelector(".pane:has(mark.dropped) h4").textContent.includes("earlier")`)
	b.look("reset")
}

func TestAPhoneShowsTheVerdictFirst(t *testing.T) {
	b := newTab(t)
	b.do(chromedp.EmulateViewport(360, 640))
	b.openExample("pipeline")
	b.want(`[".verdict", ".finding dd"].every((part) => document.querySelector(part).getBoundingClientRect().bottom < innerHeight / 2)`)
}

// hiddenOnPaper lists what would be folded away, scrolled out of sight or off the sheet.
const hiddenOnPaper = `[...(dialog.open ? dialog : document.querySelector("main")).querySelectorAll("*"), dialog].filter((e) =>
	e.matches("details:not([open])") || e.getBoundingClientRect().right > innerWidth + 1 ||
	getComputedStyle(e).overflow === "auto" && (e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight)
).map((e) => e.tagName + "." + e.className)`

// print checks the page as it would go to a sheet of A4 from a dark screen.
func (b tab) print(name string) {
	b.Helper()
	media := emulation.SetEmulatedMediaParams{Media: "print", Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media); err != nil {
		b.Fatal(err)
	}
	b.do(chromedp.EmulateViewport(718, 400))
	b.eval(`dispatchEvent(new Event("beforeprint"))`)
	b.want(`innerWidth === 718 && getComputedStyle(document.body).backgroundColor === "rgb(255, 255, 255)" && getComputedStyle(document.body).color === "rgb(28, 32, 36)"`)
	if hidden := b.eval(hiddenOnPaper); hidden != "" {
		b.Errorf("%s: paper loses %s", name, hidden)
	}
	b.eval(`dispatchEvent(new Event("afterprint"))`)
	b.want(`!document.querySelector(".manifest[open]")`)
}

func TestAPlotIsSavedAsSVG(t *testing.T) {
	b, dir := newTab(t), t.TempDir()
	b.openExample("pipeline")
	if _, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir}); err != nil {
		t.Fatal(err)
	}
	b.do(chromedp.Click(`[data-save="loss"]`))
	var saved []byte
	for len(saved) == 0 && b.ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
		saved, _ = os.ReadFile(filepath.Join(dir, "fumble-loss.svg"))
	}
	var svg struct {
		XMLName xml.Name `xml:"http://www.w3.org/2000/svg svg"`
		Texts   []string `xml:"text"`
	}
	if err := xml.Unmarshal(saved, &svg); err != nil || !strings.Contains(strings.Join(svg.Texts, " "), "gate 5%") || strings.Contains(string(saved), "href") {
		t.Errorf("%v\n%s", err, saved)
	}
}

func TestTextStaysTextInABrowser(t *testing.T) {
	b, path := newTab(t), filepath.Join(t.TempDir(), "report.html")
	text := strings.Join(awkward, " ")
	if err := os.WriteFile(path, []byte(render(t, "html", Options{}, fullReport(t, awkward[0]), lostTrial(1, awkward[0], text))), 0o600); err != nil {
		t.Fatal(err)
	}
	b.do(chromedp.Navigate("file://" + path))
	b.look("awkward")
	if dead := b.eval(openEveryLink); dead != "" {
		t.Errorf("nothing is behind %s", dead)
	}
	b.want(`document.title.startsWith("fumble") && !document.querySelector("img, [onerror], [onfocus]") && document.scripts.length === 2`)
	if shown := b.eval(`document.getElementById("exhibit").textContent`); !strings.Contains(shown, awkward[0]) || !strings.Contains(shown, `\u202e`) {
		t.Error(shown)
	}
}

func TestATangledWorkflowInABrowser(t *testing.T) {
	b, path := newTab(t), filepath.Join(t.TempDir(), "report.html")
	edges := strings.Fields("a->b b->a a->c a->a_specialist_agent_with_a_very_long_name c->a c->c b->writer c->writer a_specialist_agent_with_a_very_long_name->writer writer->a")
	config := twoItems + "  '*->writer': {requires: [alpha], max_loss: 0.3}\n  a->c: {requires: [beta]}\n  b->unseen: {requires: [beta]}\n"
	r, trials := audited(t, config, 200, edges, func(trial, edge int) string {
		if trial%(edge*edge+1) == 0 {
			return mixed(trial, edge)
		}
		return "alpha beta"
	})
	if err := os.WriteFile(path, []byte(render(t, "html", Options{}, r, trials...)), 0o600); err != nil {
		t.Fatal(err)
	}
	b.do(chromedp.Navigate("file://" + path))
	b.look("tangled")
}
