package ctl

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// A wholeNumber flag is always decimal. The standard one would sell a quota of 0100000 as 32,768.
type wholeNumber struct{ value *int }

func (wholeNumber) Type() string     { return "int" }
func (n wholeNumber) String() string { return strconv.Itoa(*n.value) }

func (n wholeNumber) Set(text string) (err error) {
	if *n.value, err = strconv.Atoi(strings.ReplaceAll(text, "_", "")); err != nil {
		return errors.New("write a whole number, such as 100000 or 100_000")
	}
	return nil
}

// A duration flag also takes whole days, such as 7d.
type duration struct{ value *time.Duration }

func (duration) Type() string { return "duration" }

func (d duration) String() string {
	if *d.value == 0 {
		return ""
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.value.String())
}

func (d duration) Set(text string) (err error) {
	number, inDays := strings.CutSuffix(text, "d")
	if days, err := strconv.ParseUint(number, 10, 16); err == nil && inDays {
		*d.value = time.Duration(days) * 24 * time.Hour
		return nil
	}
	if *d.value, err = time.ParseDuration(text); err != nil {
		return errors.New("write a length of time, such as 30m, 2h or 7d")
	}
	return nil
}
