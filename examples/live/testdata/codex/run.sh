#!/bin/sh
# One trial of Codex, with none of your settings, memory or transcripts.
mkdir -p "$FUMBLE_WORKDIR/home/.codex" && cd "$FUMBLE_WORKDIR" || exit
cat >"$FUMBLE_WORKDIR/home/.codex/config.toml" <<END
model = "gpt-5.1"
model_provider = "fumble"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {plugins = false, apps = false}
model_providers.fumble = {name = "fumble", base_url = "$OPENAI_BASE_URL", env_key = "OPENAI_API_KEY"}
END
exec env -i PATH="$PATH" HOME="$FUMBLE_WORKDIR/home" OPENAI_API_KEY="$OPENAI_API_KEY" \
	codex exec --skip-git-repo-check \
	"Job $FUMBLE_TRIAL. Build a price tracker. The budget is \$4,200. The deadline is 2027-03-05." </dev/null
