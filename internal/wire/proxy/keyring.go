package proxy

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/smithy-go/logging"

	"github.com/fumbleprof/fumble/internal/environ"
	"github.com/fumbleprof/fumble/internal/lazy"
)

// signAs is the variable by which the user lets fumble sign as a profile that it cannot show to be the client's.
const signAs = "FUMBLE_AWS_PROFILE"

// A keyring finds the secret of the AWS key that a client signed with, which no request holds.
// It reads nothing until a call needs it, and keeps what it finds in memory alone.
type keyring struct {
	env      environ.Environ
	profiles func() []config.SharedConfig

	mu sync.Mutex
	// These are by the id of the client's key.
	found     map[string]aws.CredentialsProvider
	addresses map[string]string
}

func newKeyring(env environ.Environ) *keyring {
	k := &keyring{env: env, found: map[string]aws.CredentialsProvider{}, addresses: map[string]string{}}
	k.profiles = sync.OnceValue(k.readProfiles)
	return k
}

// credentials returns those of the key in the signature, or else those that the user has named.
func (k *keyring) credentials(ctx context.Context, signed signature) (aws.Credentials, error) {
	if secret := cmp.Or(k.inVariables(signed.keyID), k.inProfiles(signed.keyID)); secret != "" {
		return aws.Credentials{AccessKeyID: signed.keyID, SecretAccessKey: secret, SessionToken: signed.token}, nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	named := k.env.Final(signAs)
	if k.found[signed.keyID] == nil {
		k.found[signed.keyID] = k.lookUp(ctx, named, signed)
	}
	// The SDK's errors are not passed on, since one may quote what a credential process printed.
	switch found, err := k.found[signed.keyID].Retrieve(ctx); {
	case err == nil && named != "":
		return found, nil
	case err == nil && found.AccessKeyID == signed.keyID:
		k.found[signed.keyID] = fixed(found) // the client may keep it after its source has moved on
		return found, nil
	case named != "":
		return aws.Credentials{}, UnsafeError(fmt.Sprintf("a call to AWS was not sent, since the profile in %s gives no credentials. "+
			"`aws sts get-caller-identity --profile %s` says why", signAs, named))
	}
	return aws.Credentials{}, UnsafeError(fmt.Sprintf("a call to AWS was not sent: fumble must sign it again, and did not find the secret of its key. "+
		"A key from SSO or a role is new in each process. Export AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "+
		"or let fumble sign as a profile, as in %s=%s", signAs, k.profile()))
}

func fixed(c aws.Credentials) aws.CredentialsProviderFunc {
	return func(context.Context) (aws.Credentials, error) { return c, nil }
}

// inVariables pairs a variable such as AWS_ACCESS_KEY_ID with the secret of like name, from its own source if that has one.
func (k *keyring) inVariables(keyID string) string {
	all := k.env.All()
	slices.Reverse(all) // a variant's variables are over the shell's
	for _, id := range all {
		prefix, suffix, isKey := strings.Cut(strings.Replace(id.Name, "ACCESS_KEY_ID", "ACCESS_KEY", 1), "ACCESS_KEY")
		if !isKey || strings.TrimSpace(id.Value) != keyID {
			continue
		}
		names := []string{prefix + "SECRET_ACCESS_KEY" + suffix, prefix + "SECRET_KEY" + suffix}
		isItsSecret := func(v environ.Variable) bool { return v.Source == id.Source && slices.Contains(names, v.Name) }
		if i := slices.IndexFunc(all, isItsSecret); i >= 0 {
			return strings.TrimSpace(all[i].Value)
		}
		return k.env.Final(names[0])
	}
	return ""
}

// inProfiles looks in all, since code may choose one.
func (k *keyring) inProfiles(keyID string) string {
	for _, p := range k.profiles() {
		if p.Credentials.AccessKeyID == keyID {
			return p.Credentials.SecretAccessKey
		}
	}
	return ""
}

// lookUp returns what the SDK would sign with, from a credential process, a container or an instance.
// Unless a profile is named it starts no session, whose key could not be the client's.
func (k *keyring) lookUp(ctx context.Context, named string, signed signature) aws.CredentialsProvider {
	profile := cmp.Or(named, k.profile())
	startsSession := func(p config.SharedConfig) bool { return p.Profile == profile && p.RoleARN+p.SSORoleName != "" }
	if named == "" && (k.env.Final("AWS_ROLE_ARN") != "" || slices.ContainsFunc(k.profiles(), startsSession)) {
		return aws.AnonymousCredentials{}
	}
	settings, keys := k.files()
	options := config.LoadOptions{
		SharedConfigFiles: []string{settings}, SharedCredentialsFiles: []string{keys},
		DefaultRegion: signed.region, Logger: logging.Nop{},
	}
	if profile != "default" || os.Getenv("AWS_PROFILE") != "" { // the SDK wants a profile that is named to exist
		options.SharedConfigProfile = profile
	}
	if isInstanceKey := signed.token != "" || named != ""; !isInstanceKey || isOn(k.env, "AWS_EC2_METADATA_DISABLED") {
		options.EC2IMDSClientEnableState = imds.ClientDisabled
	}
	loaded, err := config.LoadDefaultConfig(ctx, func(o *config.LoadOptions) error { *o = options; return nil })
	if err != nil {
		return aws.AnonymousCredentials{}
	}
	return loaded.Credentials
}

// otherAddress returns a setting that may lead the SDK's calls with that key away from the usual host, or "".
// Wider is the variable for all services, which fumble's own would hide.
func (k *keyring) otherAddress(keyID, wider string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	if _, known := k.addresses[keyID]; !known {
		k.addresses[keyID] = k.findOtherAddress(keyID, wider)
	}
	return k.addresses[keyID]
}

func (k *keyring) findOtherAddress(keyID, wider string) string {
	for _, name := range []string{"AWS_USE_FIPS_ENDPOINT", "AWS_USE_DUALSTACK_ENDPOINT"} {
		if isOn(k.env, name) {
			return name
		}
	}
	for source, text := range k.env.Mentioning(wider) {
		if regexp.MustCompile(`\b` + wider + `\b`).MatchString(text) {
			return wider + " in " + source
		}
	}
	for _, p := range k.profiles() {
		mayBeInUse := p.Profile == k.profile() || p.Credentials.AccessKeyID == keyID || !p.Credentials.HasKeys()
		hasAddress := p.BaseEndpoint != "" || p.Services.ServiceValues["bedrock_runtime"]["endpoint_url"] != ""
		hasVariant := p.UseFIPSEndpoint == aws.FIPSEndpointStateEnabled || p.UseDualStackEndpoint == aws.DualStackEndpointStateEnabled
		if mayBeInUse && (hasAddress || hasVariant) {
			return "the AWS profile " + p.Profile
		}
	}
	return ""
}

func (k *keyring) profile() string {
	return cmp.Or(k.env.Final("AWS_PROFILE"), k.env.Final("AWS_DEFAULT_PROFILE"), "default")
}

func (k *keyring) files() (settings, keys string) {
	return cmp.Or(k.env.Path("AWS_CONFIG_FILE"), config.DefaultSharedConfigFilename()),
		cmp.Or(k.env.Path("AWS_SHARED_CREDENTIALS_FILE"), config.DefaultSharedCredentialsFilename())
}

// hasFiles reports whether the machine is set up for AWS.
func (k *keyring) hasFiles() bool {
	settings, keys := k.files()
	return slices.ContainsFunc([]string{settings, keys}, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Mode().IsRegular()
	})
}

var section = lazy.Regexp(`(?m)^\s*\[\s*(?:profile\s+)?([^\]\s]+)\s*\]`)

// readProfiles finds the names itself, since the SDK loads a profile only by its name.
func (k *keyring) readProfiles() (profiles []config.SharedConfig) {
	settings, keys := k.files()
	in := func(o *config.LoadSharedConfigOptions) {
		o.ConfigFiles, o.CredentialsFiles = []string{settings}, []string{keys}
	}
	for _, path := range []string{settings, keys} {
		text, _ := os.ReadFile(path) // what fumble cannot read, the workflow cannot either
		for _, name := range section().FindAllSubmatch(text, -1) {
			if profile, err := config.LoadSharedConfigProfile(context.Background(), string(name[1]), in); err == nil {
				profiles = append(profiles, profile)
			}
		}
	}
	return profiles
}
