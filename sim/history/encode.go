package history

import (
	"encoding/json"
	"strconv"
)

// appendLine writes a record as encoding/json would. A return makes five records, and
// reflection cost as much as its cryptography and doubled the stack of each job.
func (r *Record) appendLine(line []byte) []byte {
	line = strconv.AppendInt(append(line, `{"at":`...), int64(r.At), 10)
	line = appendQuoted(append(line, `,"kind":`...), string(r.Kind))
	line = appendNumber(line, `,"sub":`, r.Submission)
	line = appendText(line, `,"name":`, r.Name)
	line = appendNumber(line, `,"master":`, int64(r.Master))
	line = appendText(line, `,"minion":`, r.Minion)
	line = appendText(line, `,"link":`, string(r.Link))
	line = appendText(line, `,"jid":`, r.JID)
	line = appendNumber(line, `,"took":`, int64(r.Took))
	line = appendText(line, `,"outcome":`, string(r.Outcome))
	line = appendDigest(line, `,"payload":`, r.Payload)
	line = appendDigest(line, `,"args":`, r.Args)
	line = appendDigest(line, `,"return":`, r.Return)
	line = appendNumber(line, `,"count":`, r.Count)
	if len(r.Minions) > 0 {
		line = appendJSON(append(line, `,"minions":`...), r.Minions)
	}
	if len(r.Silent) > 0 {
		line = appendJSON(append(line, `,"silent":`...), r.Silent)
	}
	line = appendText(line, `,"text":`, r.Text)
	if r.Usage != nil {
		line = appendJSON(append(line, `,"usage":`...), r.Usage)
	}
	line = appendText(line, `,"cause":`, r.Cause)
	line = appendText(line, `,"expected":`, r.Expected)
	line = appendText(line, `,"observed":`, r.Observed)
	return append(line, "}\n"...)
}

func appendNumber(line []byte, key string, number int64) []byte {
	if number == 0 {
		return line
	}
	return strconv.AppendInt(append(line, key...), number, 10)
}

func appendDigest(line []byte, key string, digest Digest) []byte {
	if digest == 0 {
		return line
	}
	return strconv.AppendUint(append(line, key...), uint64(digest), 10)
}

func appendText(line []byte, key, text string) []byte {
	if text == "" {
		return line
	}
	return appendQuoted(append(line, key...), text)
}

// appendQuoted leaves whatever needs escaping to the library.
func appendQuoted(line []byte, text string) []byte {
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' || b == '<' || b == '>' || b == '&' {
			return appendJSON(line, text)
		}
	}
	return append(append(append(line, '"'), text...), '"')
}

func appendJSON(line []byte, v any) []byte {
	encoded, _ := json.Marshal(v) // Text and whole numbers cannot fail.
	return append(line, encoded...)
}
