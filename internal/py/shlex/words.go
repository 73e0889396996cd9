// Package shlex splits command lines as Python does, and quotes them.
package shlex

import (
	"errors"
	"strings"
)

// Words splits a command line as Python's shlex.split does: quotes and
// backslashes count, and nothing is expanded.
func Words(line string) ([]string, error) {
	var (
		words  []string
		word   []byte
		inWord bool
		quote  byte
	)
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && quote != '\'':
			if i++; i == len(line) {
				return nil, errors.New("the command line ends in a backslash")
			}
			if quote == '"' && line[i] != '"' && line[i] != '\\' {
				word = append(word, c)
			}
			word, inWord = append(word, line[i]), true
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote, inWord = c, true
		case quote != 0 || strings.IndexByte(" \t\r\n", c) < 0:
			word, inWord = append(word, c), true
		case inWord:
			words, word, inWord = append(words, string(word)), nil, false
		}
	}
	if quote != 0 {
		return nil, errors.New("the command line has no closing quotation mark")
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, nil
}
