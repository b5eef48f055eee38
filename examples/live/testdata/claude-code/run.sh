#!/bin/sh
# One trial of Claude Code, with none of your settings, memory or transcripts.
echo "Nothing is open." >"$FUMBLE_WORKDIR/notes.txt"
mkdir "$FUMBLE_WORKDIR/home" && cd "$FUMBLE_WORKDIR" || exit
exec env -i PATH="$PATH" HOME="$FUMBLE_WORKDIR/home" TMPDIR="$FUMBLE_WORKDIR" \
	ANTHROPIC_BASE_URL="$ANTHROPIC_BASE_URL" ANTHROPIC_API_KEY="$ANTHROPIC_API_KEY" \
	CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_TELEMETRY=1 DISABLE_AUTOUPDATER=1 DISABLE_ERROR_REPORTING=1 \
	claude --model claude-sonnet-4-6 --permission-mode acceptEdits --agents '{
		"builder": {"description": "Writes code", "prompt": "You are the builder. Write the code."},
		"reviewer": {"description": "Reviews designs", "prompt": "You are the reviewer. Check the design."}
	}' -p "Job $FUMBLE_TRIAL. Build a price tracker. The budget is \$4,200. The deadline is 2027-03-05.
Notes: $FUMBLE_WORKDIR/notes.txt" </dev/null
