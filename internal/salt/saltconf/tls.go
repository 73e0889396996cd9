package saltconf

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"brine/internal/py/value"
)

// TLS reads the option ssl into a configuration that serves either end of a connection. It is nil if there is none.
func (c *Config) TLS() *tls.Config {
	if !value.Truthy(c.Raw("ssl")) {
		return nil
	}
	ssl := value.NewMap()
	if c.Raw("ssl") != true {
		ssl = c.Map("ssl")
	}
	config, err := readTLS(ssl, c.role == Master)
	if name := c.String("transport", "zeromq"); name != "tcp" && name != "ws" {
		err = errors.New("needs the transport tcp or ws")
	}
	if err != nil {
		c.Failf("ssl", "%v", err)
	}
	return config
}

func readTLS(ssl *value.Map, serves bool) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ClientAuth: tls.RequireAndVerifyClientCert}
	for name, v := range ssl.Named() {
		switch text := strings.ToUpper(value.Str(v)); {
		case name == "certfile", name == "keyfile", name == "ca_certs", name == "cert_reqs" && text == "CERT_REQUIRED":
		case name == "cert_reqs" && text == "CERT_OPTIONAL":
			config.ClientAuth = tls.VerifyClientCertIfGiven
		case name == "cert_reqs" && text == "CERT_NONE" && serves:
			config.ClientAuth = tls.NoClientCert
		default:
			return nil, fmt.Errorf("%s: %s is not supported", name, value.Repr(v))
		}
	}
	if ssl.Has("certfile") || serves {
		pair, err := tls.LoadX509KeyPair(ssl.Text("certfile"), ssl.Text("keyfile"))
		if err != nil {
			return nil, fmt.Errorf("certfile and keyfile: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if path := ssl.Text("ca_certs"); path != "" {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("ca_certs: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("ca_certs: %s holds no PEM certificate", path)
		}
		config.ClientCAs = config.RootCAs
	}
	return config, nil
}
