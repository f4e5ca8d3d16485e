package impact

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// Text is the report for a terminal. A long one repeats its verdict, since there the end is seen first.
func (r *Report) Text() string {
	const screenful = 15
	text := r.format("%s\n", "%s\n", "  %s: %s\n", "    %s\n", "    --accept %s\n", "    accepted: %s\n", printable)
	if strings.Count(text, "\n") > screenful {
		text += "\n" + r.verdict() + "\n"
	}
	return text
}

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~#!@]|://")

// Markdown is the report for a pull request.
func (r *Report) Markdown() string {
	const toAccept, accepted = "  <br>To accept: `%s`\n", "  <br>Accepted: `%s`\n"
	escape := func(text string) string { return markup.ReplaceAllString(printable(text), `\$0`) }
	return r.format("**%s**\n", "#### %s\n\n", "- **%s**: %s\n", "  <br>%s\n", toAccept, accepted, escape)
}

// format passes everything that came from a template through escape.
func (r *Report) format(
	verdict, heading, finding, detail, toAccept, accepted string,
	escape func(string) string,
) string {
	var out strings.Builder
	fmt.Fprintf(&out, verdict, r.verdict())
	for i, f := range r.Findings {
		if i == 0 || f.Category != r.Findings[i-1].Category {
			fmt.Fprintf(&out, "\n"+heading, f.Category)
		}
		fmt.Fprintf(&out, finding, escape(f.Env), escape(f.Message))
		if f.Traffic != nil {
			fmt.Fprintf(&out, detail, escape(f.Traffic.Message))
		}
		if f.Accepted {
			fmt.Fprintf(&out, accepted, f.ID)
		} else if f.Category != Note {
			fmt.Fprintf(&out, toAccept, f.ID)
		}
	}
	for i, replay := range r.Replays {
		if i == 0 {
			fmt.Fprintf(&out, "\n"+heading, "Replayed traffic")
		}
		fmt.Fprintf(&out, finding, escape(replay.Env), escape(replay.Message))
		for _, caveat := range replay.Caveats {
			fmt.Fprintf(&out, detail, escape(caveat))
		}
	}
	if len(r.UnusedAccepts) > 0 {
		fmt.Fprintf(&out, "\nAccepted, but not found: %s\n", escape(strings.Join(r.UnusedAccepts, " ")))
	}
	return out.String()
}

func (r *Report) verdict() string {
	switch {
	case r.ExitCode == Harmful:
		return "This change does harm that has not been accepted."
	case r.ExitCode == CannotTell:
		return "Part of this change could not be judged. Review it, then accept it by name."
	case len(r.Findings) > 0 && r.Findings[0].Accepted:
		return "Every harm has been accepted."
	}
	return "Nothing harmful."
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
