package contract

import (
	"strings"

	"github.com/fumbleprof/fumble/traces"
)

// attachmentHits compares media types. A part given by address or id may not state its own.
func attachmentHits(want string, part traces.Part) []hit {
	media, _, _ := strings.Cut(strings.ToLower(part.Media), ";")
	wantType, wantSubtype, _ := strings.Cut(strings.ToLower(want), "/")
	gotType, gotSubtype, _ := strings.Cut(media, "/")
	h := hit{end: len(part.Text)}
	for _, pair := range [][2]string{{wantType, gotType}, {wantSubtype, gotSubtype}} {
		switch {
		case pair[0] == "*" || pair[0] == pair[1]:
		case pair[1] == "*" || pair[1] == "":
			h.doubt = "an attachment is there, but its media type is not stated"
		default:
			return nil
		}
	}
	return []hit{h}
}

// sameFileHits compares digests. Those of a file's bytes and of its address say nothing of each other.
func sameFileHits(digest string, part traces.Part) []hit {
	wantForm, _, isKnown := strings.Cut(digest, ":")
	switch gotForm, _, _ := strings.Cut(part.Digest, ":"); {
	case !isKnown || wantForm != gotForm:
		return []hit{{doubt: "an attachment is there, but the record does not have the content of both to compare"}}
	case digest == part.Digest:
		return []hit{{end: len(part.Text)}}
	}
	return nil
}
