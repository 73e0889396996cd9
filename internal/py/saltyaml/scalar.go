package saltyaml

import (
	"encoding/base64"
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// The numbers of YAML 1.1, as PyYAML recognises them.
var (
	intForm = regexp.MustCompile(`^[-+]?(?:0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(?::[0-5]?[0-9])*)$`)
	// A float needs its point, and an exponent its sign: 1e3 is text.
	floatForm = regexp.MustCompile(`^(?:(?:[-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)(?:[eE][-+][0-9]+)?` +
		`|[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+\.[0-9_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$`)
)

// maxDigits is Python's own limit on the text of an integer.
const maxDigits = 4300

const sexagesimal = 60

// implicitTag gives the type of an unquoted scalar.
func implicitTag(text string) string {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return "!!null"
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON",
		"no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return "!!bool"
	case "<<":
		return "!!merge"
	case "=":
		return "!!value"
	}
	switch {
	case strings.IndexByte("0123456789+-.", text[0]) < 0:
		return "!!str"
	case intForm.MatchString(text):
		return "!!int"
	case floatForm.MatchString(text):
		return "!!float"
	}
	return "!!str"
}

func scalar(node *yaml.Node) (any, *Error) {
	tag := node.Tag
	if node.Style == 0 {
		tag = implicitTag(node.Value)
	}
	var v any
	var err error
	switch tag {
	case "!!str", "!!timestamp", "!!python/unicode":
		return node.Value, nil
	case "!!null":
		return nil, nil
	case "!!bool":
		v, err = parseBool(node.Value)
	case "!!int":
		v, err = parseInt(node.Value)
	case "!!float":
		v, err = parseFloat(node.Value)
	case "!!binary":
		var data []byte
		data, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(node.Value), ""), "="))
		v = string(data)
	case "!!merge", "!!value":
		return nil, faultAt(node, "a bare %s has no meaning here; quote it", node.Value)
	default:
		return nil, faultAt(node, "the tag %s is not supported; quote text that starts with !", tag)
	}
	if err != nil {
		return nil, faultAt(node, "not a valid %s; quote it if it is text", strings.TrimPrefix(tag, "!!"))
	}
	return v, nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "yes", "true", "on":
		return true, nil
	case "no", "false", "off":
		return false, nil
	}
	return false, strconv.ErrSyntax
}

func cutSign(text string) (rest string, negative bool) {
	if rest, negative = strings.CutPrefix(text, "-"); negative {
		return rest, true
	}
	return strings.TrimPrefix(text, "+"), false
}

func parseInt(text string) (any, error) {
	if len(text) > maxDigits {
		return nil, strconv.ErrRange
	}
	// Salt drops leading zeros, so that the file mode 0644 is 644. It overlooks
	// signed numbers, which stay octal.
	if strings.HasPrefix(text, "0") && !strings.HasPrefix(text, "0b") && !strings.HasPrefix(text, "0x") {
		if text = strings.TrimLeft(text, "0"); text == "" {
			text = "0"
		}
	}
	text, negative := cutSign(strings.ReplaceAll(text, "_", ""))
	base := 0
	if strings.Contains(text, ":") {
		base = 10
	}
	n := new(big.Int)
	for part := range strings.SplitSeq(text, ":") {
		digit, ok := new(big.Int).SetString(part, base)
		if !ok {
			return nil, strconv.ErrSyntax
		}
		n.Mul(n, big.NewInt(sexagesimal)).Add(n, digit)
	}
	if negative {
		n.Neg(n)
	}
	switch {
	case n.IsInt64():
		return n.Int64(), nil
	case n.IsUint64():
		return n.Uint64(), nil
	}
	return n.String(), nil
}

func parseFloat(text string) (float64, error) {
	text, negative := cutSign(strings.ToLower(strings.ReplaceAll(text, "_", "")))
	total := 0.0
	switch text {
	case ".nan":
		return math.NaN(), nil
	case ".inf":
		total = math.Inf(1)
	default:
		for part := range strings.SplitSeq(text, ":") {
			digit, err := strconv.ParseFloat(part, 64)
			if errors.Is(err, strconv.ErrSyntax) {
				return 0, err
			}
			total = total*sexagesimal + digit
		}
	}
	if negative {
		total = -total
	}
	return total, nil
}
