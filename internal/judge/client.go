package judge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/internal/config"
	"github.com/fumbleprof/fumble/internal/environ"
)

const (
	defaultJobs = 4
	// requestTimeout allows for a local model on a busy CPU.
	requestTimeout   = 10 * time.Minute
	maxResponseBytes = 4 << 20
)

var (
	errStopped = errors.New("the run ended before the model judge answered; score it again with `fumble report`")
	errNoText  = errors.New("the model judge's reply has no text; check `judge.base_url` and `judge.provider`, and whether the model refuses these messages")
)

// A client sends prompts to one model.
type client struct {
	provider
	model, endpoint, key string
	http                 *http.Client
	slots                chan struct{}
	refused              sync.Map // of settings
	thinks               atomic.Bool
	pace                 pace
	spending             Spending
}

func newClient(c config.Judge, env environ.Environ) (*client, error) {
	p := providerNamed(c.Provider)
	base := strings.TrimRight(cmp.Or(c.BaseURL, env.Get(p.urlEnv), p.baseURL), "/")
	address, err := url.Parse(base)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("the model judge's address is not a URL; set `judge.base_url` or %s to one such as %s", p.urlEnv, p.baseURL)
	}
	// People write the address with and without the start of the path.
	for n := len(p.path); n > 0; n = strings.LastIndexByte(p.path[:n], '/') {
		address.Path = strings.TrimSuffix(address.Path, p.path[:n])
	}
	address.Path += p.path

	vendor, _ := url.Parse(p.baseURL)
	isVendor := address.Scheme == vendor.Scheme && address.Host == vendor.Host
	// The provider's usual key belongs to the vendor, or to the address that is set beside it.
	if c.KeyEnv != "" || c.BaseURL != "" && !isVendor {
		p.keyEnv = c.KeyEnv
	}
	key := env.Get(p.keyEnv)
	if key == "" && (c.KeyEnv != "" || isVendor) {
		return nil, fmt.Errorf("the model judge has no key: set %s, or name another variable in `judge.key_env`; a local server needs `judge.base_url`", p.keyEnv)
	}
	if c.BaseURL == "" {
		if err := checkInherited(env, p); err != nil {
			return nil, fmt.Errorf("cannot tell where the model judge is: %w; set `judge.base_url`", err)
		}
	}
	return &client{
		provider: p, model: c.Model, endpoint: address.String(), key: key,
		// A redirect would take the key and the messages to an address that the user did not give.
		http: &http.Client{
			Transport: env.Transport(), Timeout: requestTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		slots: make(chan struct{}, cmp.Or(c.Jobs, defaultJobs)),
		pace:  pace{now: time.Now, sleep: sleep},
	}, nil
}

// checkInherited refuses to pair a file's address with a key from elsewhere.
func checkInherited(env environ.Environ, p provider) error {
	address, err := env.Lookup(p.urlEnv)
	key, _ := env.Lookup(p.keyEnv)
	inFile := address.Value != "" && address.Source != environ.Shell
	if inFile && key.Value != "" && key.Source != address.Source {
		return fmt.Errorf("%s may not be meant for %s", key, address)
	}
	return err
}

func (c *client) complete(ctx context.Context, r request) (string, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return "", errStopped
	}
	for {
		if c.thinks.Load() {
			r.tokens = thinkingTokens
		}
		response, err := c.pace.retry(ctx, func() (gjson.Result, *failure) { return c.send(ctx, r) })
		if err != nil {
			return "", err
		}
		text, cut := c.reply(response)
		switch text = strings.TrimSpace(text); {
		case cut && r.tokens < thinkingTokens && (text == "" || strings.HasPrefix(text, "<think>")):
			c.thinks.Store(true)
		case cut:
			return "", errCut
		case text == "":
			return "", errNoText
		default:
			return text, nil
		}
	}
}

// send makes the request, and again without each setting that the server names in refusing it.
func (c *client) send(ctx context.Context, r request) (gjson.Result, *failure) {
	for {
		var used []string
		body, _ := json.Marshal(c.body(c.model, r, func(setting string) bool {
			_, refused := c.refused.Load(setting)
			if !refused {
				used = append(used, setting)
			}
			return refused
		}))
		if err := c.spending.admit(ctx); err != nil {
			return gjson.Result{}, &failure{reason: "the model judge was not asked, since " + err.Error() + "; raise it, and resume"}
		}
		response, data, err := c.post(ctx, body) //nolint:bodyclose // post has read and closed it
		if err != nil {
			return gjson.Result{}, c.unreachable(err)
		}
		if response.StatusCode == http.StatusOK {
			answer := gjson.ParseBytes(data)
			c.spending.count(c.model, body, answer)
			return answer, nil
		}
		said := strings.ToLower(string(data))
		setting := refusedSetting(response.StatusCode, said, used)
		if setting == "" {
			return gjson.Result{}, c.rejected(response, said)
		}
		c.refused.Store(setting, true)
	}
}

func (c *client) post(ctx context.Context, body []byte) (*http.Response, []byte, error) {
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint, bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	post.Header.Set("Content-Type", "application/json")
	c.authorize(post.Header, c.key)
	response, err := c.http.Do(post)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes))
	return response, data, err
}

func refusedSetting(status int, said string, used []string) string {
	for _, s := range settings {
		if (status == http.StatusBadRequest || status == http.StatusUnprocessableEntity) && slices.Contains(used, s.name) && mentions(said, s.words...) {
			return s.name
		}
	}
	return ""
}

func mentions(said string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(said, word) })
}
