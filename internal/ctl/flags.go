package ctl

import (
	"errors"
	"strconv"
	"strings"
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
