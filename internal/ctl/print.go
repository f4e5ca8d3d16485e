package ctl

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"prices-api/config/limits"
)

// say tells the operator something that is not a result.
func (a *app) say(format string, args ...any) {
	_, _ = fmt.Fprintf(a.terminal.Err, format+"\n", args...)
}

// possibleValue is an argument, or a flag's, that could be a key's value. No name that we accept has a capital.
var possibleValue = regexp.MustCompile(`^(?:--[a-z-]+=)?\s*([A-Za-z0-9]{20,})\s*$`)

// withoutValues keeps a key's value that was pasted into the wrong place out of an error, and so out of logs.
func withoutValues(message string, args []string) string {
	for _, arg := range args {
		if match := possibleValue.FindStringSubmatch(arg); match != nil && match[1] != strings.ToLower(match[1]) {
			message = strings.ReplaceAll(message, match[1], "(hidden: it may be a key)")
		}
	}
	return message
}

func (a *app) print(text string) error {
	_, err := io.WriteString(a.terminal.Out, text)
	return err
}

func (a *app) printJSON(value any) error {
	encoder := json.NewEncoder(a.terminal.Out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// printTable quotes a cell that holds control characters, since key names can come from anyone with console access.
func (a *app) printTable(rows [][]string) error {
	out := bufio.NewWriter(a.terminal.Out)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			if strings.ContainsFunc(cell, func(r rune) bool { return !unicode.IsPrint(r) }) {
				row[i] = strconv.Quote(cell)
			}
		}
		_, _ = io.WriteString(table, strings.Join(row, "\t")+"\n") // Flush reports any failure
	}
	if err := table.Flush(); err != nil {
		return err
	}
	return out.Flush()
}

// formula also finds one that begins a cell only for a spreadsheet that splits on semicolons or tabs, as many do.
var formula = regexp.MustCompile(`(^|[;\t\r\n])([\s\p{Z}"]*[-=+@－＝＋＠])`)

// printCSV puts an apostrophe before anything that a spreadsheet would run as a formula.
func (a *app) printCSV(rows [][]string) error {
	for _, row := range rows {
		for i, cell := range row {
			row[i] = formula.ReplaceAllString(cell, "$1'$2")
		}
	}
	return csv.NewWriter(a.terminal.Out).WriteAll(rows)
}

// progress prints a line every few seconds, so that quick work stays quiet and logs stay readable.
type progress struct {
	out    io.Writer
	now    func() time.Time
	shown  time.Time
	counts map[string]int
}

func (p *progress) add(what string, items int) {
	if p.counts == nil {
		p.counts = map[string]int{}
		p.shown = p.now()
	}
	const few = 25
	p.counts[what] += items
	if p.counts[what] > few && p.now().Sub(p.shown) > 2*time.Second {
		p.shown = p.now()
		_, _ = fmt.Fprintf(p.out, "… %s %s\n", limits.Figure(p.counts[what]), what)
	}
}
