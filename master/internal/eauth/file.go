package eauth

import (
	"crypto"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/wire/crypt"
)

// passwordFile is Salt's "file" system, for its file type "text".
type passwordFile struct {
	path, separator          string
	nameField, passwordField int
	hash                     crypto.Hash // zero for plain text
}

func newPasswordFile(settings *value.Map) (file passwordFile, err error) {
	setting := func(name, fallback string) string {
		if v := settings.Get("^" + name); v != nil {
			return value.Str(v)
		}
		return fallback
	}
	field := func(name, fallback string) int {
		number, _ := strconv.Atoi(setting(name, fallback))
		if number < 1 {
			err = errors.Join(err, fmt.Errorf("^%s must be a number from 1", name))
		}
		return number - 1
	}
	file = passwordFile{
		path: setting("filename", ""), separator: setting("field_separator", ":"),
		nameField: field("username_field", "1"), passwordField: field("password_field", "2"),
	}
	if file.path == "" {
		return file, errors.New("^filename is missing")
	}
	if kind := setting("filetype", "text"); kind != "text" {
		return file, fmt.Errorf("^filetype: only text is supported, not %q", kind)
	}
	if name := setting("hashtype", "plaintext"); name != "plaintext" && err == nil {
		file.hash, err = crypt.HashType(name)
	}
	return file, err
}

// check reads the file each time, so that a changed password holds at once.
func (f passwordFile) check(username, password string) (bool, error) {
	data, err := os.ReadFile(f.path)
	if err != nil {
		return false, err
	}
	text, err := saltyaml.Text(f.path, data)
	if f.hash != 0 {
		hash := f.hash.New()
		hash.Write([]byte(password))
		password = hex.EncodeToString(hash.Sum(nil))
	}
	for line := range strings.Lines(text) {
		fields := strings.Split(strings.TrimSpace(line), f.separator)
		if len(fields) > max(f.nameField, f.passwordField) && fields[f.nameField] == username {
			return same(fields[f.passwordField], password), nil
		}
	}
	return false, err
}
