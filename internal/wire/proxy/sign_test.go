package proxy

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/fumbleprof/fumble/internal/environ"
	"github.com/fumbleprof/fumble/internal/wire/strict"
	"github.com/fumbleprof/fumble/traces"
)

const (
	converse    = `{"messages":[{"role":"user","content":[{"text":"hello"}]}]}`
	rightSecret = "right-secret-1"
)

// project returns the variables of a workflow with these files, on a machine that has no others for a model.
func project(t *testing.T, command string, files map[string]string) environ.Environ {
	t.Helper()
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if modelVariable().MatchString(name) || strings.Contains(name, "AWS") || strings.Contains(name, "OLLAMA") {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	dir := t.TempDir()
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(dir, "config"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(dir, "credentials"))
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(text, "DIR", dir)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return environ.Read(dir, command)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// everyHost starts a session whose calls reach the handler, whatever their address, and never the network.
func everyHost(t *testing.T, o Options, hook Hook, model http.HandlerFunc) *Session {
	t.Helper()
	server, err := Start(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	server.transport = &http.Transport{Protocols: new(http.Protocols)}
	server.transport.DialContext = func(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed }
	server.transport.Protocols.SetHTTP1(true)
	for _, scheme := range []string{"http", "https"} {
		server.transport.RegisterProtocol(scheme, roundTripper(func(r *http.Request) (*http.Response, error) {
			w := httptest.NewRecorder()
			r.Host = r.URL.Host
			model(w, r)
			response := w.Result()
			response.Request = r
			return response, nil
		}))
	}
	return server.Open(hook, http.NotFoundHandler(), func() {})
}

// saySigner answers with where a request came, and who had signed it.
func saySigner(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	id, _, _ := strings.Cut(strict.Signer(r, body, rightSecret), "/")
	_, _ = fmt.Fprintln(w, r.Host+r.URL.EscapedPath(), "by", id+r.Header.Get("X-Amz-Security-Token"), string(body))
}

// postSigned signs as the key CLIENT, with a secret that the upstream does not take.
func postSigned(t *testing.T, address, body, region, token string) string {
	t.Helper()
	r, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(body))
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
	r.Header.Set(bodyDigest, digest)
	client := aws.Credentials{AccessKeyID: "CLIENT", SecretAccessKey: "unused", SessionToken: token}
	if err := v4.NewSigner().SignHTTP(t.Context(), client, r, digest, "bedrock", region, time.Now()); err != nil {
		t.Fatal(err)
	}
	var headers []string
	for name := range r.Header {
		headers = append(headers, name, r.Header.Get(name))
	}
	_, got := post(t, address, body, headers...)
	return got
}

const (
	clientInEnv   = "AWS_ACCESS_KEY_ID=CLIENT\nAWS_SECRET_ACCESS_KEY=" + rightSecret + "\n"
	clientInFile  = "aws_access_key_id = CLIENT\naws_secret_access_key = " + rightSecret + "\n"
	otherInFile   = "aws_access_key_id = OTHER\naws_secret_access_key = " + rightSecret + "\n"
	usualEndpoint = "bedrock-runtime.eu-west-1.amazonaws.com/model/m/converse by "
)

func TestWhoSignsACallAndWhereItGoes(t *testing.T) {
	type files = map[string]string
	const notFound, process = "did not find the secret", "[default]\ncredential_process = cat DIR/key.json\n"
	key := func(id string) string {
		return `{"Version":1,"AccessKeyId":"` + id + `","SecretAccessKey":"` + rightSecret + `","SessionToken":"+own"}`
	}
	for _, c := range []struct {
		name, command string
		files         files
		want          string
	}{
		{"in .env", "", files{".env": clientInEnv}, usualEndpoint + "CLIENT+token"},
		{"in the command", strings.ReplaceAll(clientInEnv, "\n", " ") + "run", nil, usualEndpoint + "CLIENT+token"},
		{"under another name", "", files{".env": strings.ReplaceAll(clientInEnv, "AWS_", "BEDROCK_")}, usualEndpoint + "CLIENT+token"},
		{"in a profile that code chose", "", files{"credentials": "[default]\n" + otherInFile + "[team]\n" + clientInFile}, usualEndpoint + "CLIENT+token"},
		{"from a process", "", files{"config": process, "key.json": key("CLIENT")}, usualEndpoint + "CLIENT+own"},
		{"nowhere", "", nil, notFound},
		{"only another's", "", files{"credentials": "[default]\n" + otherInFile}, notFound},
		{"only another's, from a process", "", files{"config": process, "key.json": key("OTHER")}, notFound},
		{"another's, by the user's say", signAs + "=team run", files{"credentials": "[team]\n" + otherInFile}, usualEndpoint + "OTHER "},
		{"a process that prints no JSON", signAs + "=default run", files{"config": process, "key.json": rightSecret}, "gives no credentials"},
		{"its own address", "", files{".env": clientInEnv + bedrockVariable + "=http://own\nAWS_ENDPOINT_URL=http://all"}, "own/model/m/converse by CLIENT"},
		{"every service's address", "", files{".env": clientInEnv + "AWS_ENDPOINT_URL=http://all"}, "all/model/m/converse by CLIENT"},
		{"the same in the command", "AWS_ENDPOINT_URL=http://all run", files{".env": clientInEnv}, "all/model/m/converse by CLIENT"},
		{"the same in a script", "", files{".env": clientInEnv, "run.sh": "export AWS_ENDPOINT_URL=http://all"}, "AWS_ENDPOINT_URL in run.sh may name"},
		{"another service's address", "", files{".env": clientInEnv + "AWS_ENDPOINT_URL_S3=http://s3"}, usualEndpoint + "CLIENT"},
		{"FIPS", "", files{".env": clientInEnv + "AWS_USE_FIPS_ENDPOINT=true"}, "AWS_USE_FIPS_ENDPOINT may name"},
		{"a profile's address", "", files{".env": clientInEnv,
			"config": "[default]\nservices = s\n[services s]\nbedrock_runtime =\n  endpoint_url = http://own\n"}, "the AWS profile default may name"},
		{"an unused profile's address", "", files{".env": clientInEnv, "config": "[profile x]\nendpoint_url = http://x\n" + otherInFile}, usualEndpoint + "CLIENT"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := everyHost(t, Options{Environ: project(t, c.command, c.files)}, nil, saySigner)
			got := postSigned(t, s.address(bedrockVariable)+"/model/m/converse", converse, "eu-west-1", "+token")
			recording, isSent := s.Close(), strings.Contains(c.want, " by ")
			if !strings.Contains(got, c.want) || strings.Contains(got, rightSecret) || isSent != (recording.Fault == nil) {
				t.Errorf("got %s, want %s", got, c.want)
			}
			if isSent && !slices.Contains(recording.Secrets, rightSecret) {
				t.Error("the redactor is not told of the secret")
			}
		})
	}
}

func TestOnlyASignatureTellsTheRegion(t *testing.T) {
	env := project(t, "", map[string]string{".env": clientInEnv + "AWS_REGION=us-east-1\nAWS_BEARER_TOKEN_BEDROCK=bearer-1"})
	s := everyHost(t, Options{Environ: env}, nil, func(http.ResponseWriter, *http.Request) { t.Error("a call was sent") })
	if s.address(bedrockVariable) != "" || s.server.Unrouted() == nil {
		t.Errorf("boto3 is given an address that it refuses, or its calls raise no doubt: %q", s.server.Unrouted())
	}
	address := s.address("ANTHROPIC_BEDROCK_BASE_URL") + "/model/m/converse"
	_, withBearer := post(t, address, converse, "Authorization", "Bearer bearer-1")
	for _, got := range []string{withBearer, postSigned(t, address, converse, "s3", ""), postSigned(t, address, converse, "cn-north-1", "")} {
		if !strings.Contains(got, "in place of REGION") {
			t.Errorf("got %s", got)
		}
	}

	s = everyHost(t, Options{Environ: env, Upstream: map[string]string{"bedrock": "http://named"}}, nil, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Header.Get("Authorization"))
	})
	if _, got := post(t, s.address(bedrockVariable)+"/model/m/converse", converse, "Authorization", "Bearer bearer-1"); got != "Bearer bearer-1" {
		t.Errorf("a bearer key arrived as %s", got)
	}
}

type varier struct {
	editor
	model string
}

func (v varier) Vary(*traces.Call) (_, _ string) { return v.model, "" }

func TestWhatIsSignedIsWhatIsSent(t *testing.T) {
	o := Options{Environ: project(t, "", map[string]string{".env": clientInEnv}), Upstream: map[string]string{"bedrock": "http://REGION.test/base"}}
	cut := editor(func(*traces.Call) Action { return Action{Edits: []traces.Edit{{Span: traces.Span{End: 4}}}} })
	edited := strings.Replace(converse, "hello", "o", 1)
	for _, c := range []struct{ model, path, body, want, unread string }{
		{"", "/model/arn%3Aa%2Fb/converse", converse, "/model/arn%3Aa%2Fb/converse by CLIENT " + edited, ""},
		{"arn:c/d", "/model/m/converse", converse, "/model/arn:c%2Fd/converse by CLIENT " + edited, ""},
		{"", "/model/amazon.titan-embed/invoke?a=1", `{"inputText":"a"}`, `/model/amazon.titan-embed/invoke by CLIENT {"inputText":"a"}`, ""},
		{"", "/model/amazon.titan-text/invoke", `{"inputText":"a"}`, `/model/amazon.titan-text/invoke by CLIENT {"inputText":"a"}`, "looks like a model call"},
		{"", "/model/profile/invoke", converse, "/model/profile/invoke by CLIENT " + converse, "not Claude's"},
	} {
		s := everyHost(t, o, varier{cut, c.model}, saySigner)
		got := postSigned(t, s.address(bedrockVariable)+c.path, c.body, "eu-west-1", "")
		unread := strings.Join(s.Close().Unread, "")
		if got != "eu-west-1.test/base"+c.want+"\n" || !strings.Contains(unread, c.unread) || (unread == "") != (c.unread == "") {
			t.Errorf("%s: got %s, with %q unread", c.path, got, unread)
		}
	}
}

func TestCredentialsAreLookedForOnceACallNeedsThem(t *testing.T) {
	env := project(t, "", map[string]string{
		"config":   "[default]\ncredential_process = echo >> DIR/runs && cat DIR/key.json\n",
		"key.json": `{"Version":1,"AccessKeyId":"CLIENT","SecretAccessKey":"` + rightSecret + `"}`,
	})
	s := everyHost(t, Options{Environ: env, Upstream: map[string]string{"openai": "http://named"}}, nil, saySigner)
	runs := func() int {
		lines, _ := os.ReadFile(filepath.Join(filepath.Dir(os.Getenv("AWS_CONFIG_FILE")), "runs"))
		return len(lines)
	}
	s.server.Upstreams()
	post(t, s.chat(), question)
	postSigned(t, s.server.url+"/t/WRONG/bedrock/model/m/converse", converse, "eu-west-1", "")
	before := runs()
	for range 2 {
		postSigned(t, s.address(bedrockVariable)+"/model/m/converse", converse, "eu-west-1", "")
	}
	if before != 0 || runs() != 1 {
		t.Errorf("the process ran %d times before a trial's signed call, and %d in all", before, runs())
	}
}

func FuzzSignature(f *testing.F) {
	f.Add("AWS4-HMAC-SHA256 Credential=ID/20261231/us-east-1/bedrock/aws4_request, SignedHeaders=host, Signature=0")
	f.Fuzz(func(t *testing.T, authorization string) {
		signed, _ := signatureOf(http.Header{"Authorization": {authorization}})
		if regionName().MatchString(signed.region) && parse(strings.Replace(bedrockAddress, anyRegion, signed.region, 1)).Host != "bedrock-runtime."+signed.region+".amazonaws.com" {
			t.Fatalf("%q leads to another host", signed.region)
		}
	})
}
