package redact

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/fumbleprof/fumble/internal/environ"
)

func quoted(s string) string {
	out, _ := json.Marshal(s)
	return string(out[1 : len(out)-1])
}

// encoders spell text as real serializers do.
var encoders = []func(string) string{
	quoted, url.QueryEscape, url.PathEscape,
	func(s string) string { return strings.ReplaceAll(quoted(s), "/", `\/`) },
	func(s string) (out string) {
		for _, unit := range utf16.Encode([]rune(s)) {
			out += fmt.Sprintf(`\u%04X`, unit)
		}
		return out
	},
}

func TestACredentialIsFoundUnderAnyEncodings(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune(`aZ9/+="\%41n&<é密🔑-`)
	for range 2000 {
		secret := "k3y"
		for range 8 {
			secret += string(alphabet[random.IntN(len(alphabet))])
		}
		spelled, before, after := secret, `say "hi" 5%20/`, "\n#é"
		for range random.IntN(4) {
			encode := encoders[random.IntN(len(encoders))]
			spelled, before, after = encode(spelled), encode(before), encode(after)
		}
		r := Redactor{}.With(secret)
		if got, want := r.Text(before+spelled+after), before+Mark+after; got != want {
			t.Fatalf("%q as %q:\ngot  %q\nwant %q", secret, spelled, got, want)
		}
	}
}

func TestPatternsSeeThroughEscapesAndLeaveJSONValid(t *testing.T) {
	r := Redactor{patterns: []*regexp.Regexp{regexp.MustCompile(`\w+@example\.org`), regexp.MustCompile(`^\d{6}$`)}}
	const in = `{"link":"https://x/?to=ana%40example.org&a=1","inner":"{\"pin\":\"48213\\u0037\"}"}`
	const want = `{"link":"https://x/?to=[redacted]&a=1","inner":"{\"pin\":\"[redacted]\"}"}`
	if got := r.Text(in); got != want {
		t.Errorf("got %s", got)
	}
	if got := r.Mask(in); len(got) != len(in) || strings.Contains(got, "ana") || strings.Contains(got, "482") {
		t.Errorf("masked as %s", got)
	}
	if got := r.Credentials(in); got != in {
		t.Errorf("a pattern was applied to a setting: %s", got)
	}
}

func TestSecretsAreFoundThroughMarkupAndInKeys(t *testing.T) {
	r := Redactor{patterns: []*regexp.Regexp{regexp.MustCompile(`Zoë Adler`)}}.With("pk-live-8841")
	for _, marked := range []string{
		"grep: «\x1b[31m\x1b[Kpk-\x1b[m\x1b[Klive-8841» found",
		`{"out":"«pk-\u001b[1mlive-8841»"}`,
		"<td>«pk&#45;live-8841»</td>",
		`{"«Zo\u00eb Adler»":1}`,
		"/find?who=«Zo%C3%AB+Adler»&n=1",
		"/find?q=%22«Zo%5Cu00eb%20Adler»%22",
	} {
		before, rest, _ := strings.Cut(marked, "«")
		secret, after, _ := strings.Cut(rest, "»")
		got := r.Text(before + secret + after)
		if visible := strings.NewReplacer("\x1b[31m", "").Replace(got); visible != before+Mark+after {
			t.Errorf("%q is stored as %q", marked, got)
		}
	}
}

func TestWhereCredentialsComeFrom(t *testing.T) {
	t.Setenv("VAULT_PASSWORD", "open sesame 42")
	t.Setenv("STORE_URL", "postgres://app:pg%2Fpass-1@localhost/db?sslmode=verify-full&access_token=tok-12345")
	t.Setenv("DUMMY_KEY", "placeholder")
	got := New(environ.Environ{}).Text("open+sesame+42 pg/pass-1 tok-12345 verify-full placeholder")
	if want := "[redacted] [redacted] [redacted] verify-full placeholder"; got != want {
		t.Errorf("got %q", got)
	}

	r := httptest.NewRequest("POST", "/v1?subscription-key=a&sig=b&api-version=2024-10-21", nil)
	r.Header.Set("Cf-Aig-Authorization", "Bearer c")
	r.Header.Set("X-Amz-Security-Token", "d")
	r.Header.Set("Idempotency-Key", "e")
	if got := slices.Sorted(slices.Values(InRequest(r))); !slices.Equal(got, []string{"a", "b", "c", "d"}) {
		t.Errorf("a request's credentials: %q", got)
	}
}

func TestWhatIsNoSecretStays(t *testing.T) {
	for _, setting := range strings.Fields(`PROJECT_KEY=MOBILE MAX_TOKENS=200000 AUTH_MODE=oauth2 TOKENIZER=/ HF_TOKENIZER=bert-base-1
		TOKEN_URL=https://id.test/token GIT_AUTHOR_NAME=J.Doe-Smith KEYBOARD=us-intl-2 SORT_KEY=created_at ISSUE_KEY=WEB-4211 TOKEN_EXPIRY=2031-04-05 PASSAGE=chapter-12 PWD=/gone/folder`) {
		name, value, _ := strings.Cut(setting, "=")
		if found := InVariable(environ.Variable{Name: name, Value: value}); len(found) > 0 {
			t.Errorf("%s holds the secrets %q", setting, found)
		}
	}
	const prose = "Use task-scheduler-with-a-long-name-1 or sk-learn-compatible-model-wrapper, at http://host:8080/a@b. Bearer bonds."
	if got := (Redactor{}).Text(prose); got != prose {
		t.Errorf("got %s", got)
	}
}

func FuzzText(f *testing.F) {
	f.Add(`\ud83d%5C\\u0041%`, "%4")
	const secret = "s3cret/key"
	r := Redactor{patterns: []*regexp.Regexp{regexp.MustCompile(`é\d`)}}.With(secret)
	f.Fuzz(func(t *testing.T, before, after string) {
		s := before + secret + after
		if masked := r.Mask(s); len(masked) != len(s) || strings.Contains(masked+r.Text(s), secret) {
			t.Errorf("%q is masked as %q", s, masked)
		}
	})
}

func TestASecretThatATextStatesIsFound(t *testing.T) {
	for _, form := range []string{
		"export SMTP_PASSWORD=%s now", `password: "%s"`, `{"clientSecret": "%s"}`, "https://a.test/cb#access_token=%s&x=1", "It is api-key = %s.",
		"https://a.test/o?X-Amz-Signature=%s", "https://hooks.slack.com/services/%s", "https://discord.test/api/webhooks/12/%s",
	} {
		if got := (Redactor{}).Text(fmt.Sprintf(form, "w9Kd02hhQzL4mm7TTa1b")); got != fmt.Sprintf(form, Mark) {
			t.Error(got)
		}
	}
	for _, plain := range []string{
		"The password: see the vault.", `api_key=os.environ["KEY"]`, "TOKEN=$CI_TOKEN_2", `{"signature": "EqQBCkYIBRgC2a", "order_key": "ORD-12345", "max_token": 4096}`,
	} {
		if got := (Redactor{}).Text(plain); got != plain {
			t.Error(got)
		}
	}
}
