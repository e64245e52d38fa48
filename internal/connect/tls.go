package connect

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"

	"holdfast/internal/home"
)

const tlsPort = "16514"

// pki is the paths of the client's TLS files, which need not exist.
type pki struct{ authority, revocations, certificate, key string }

func pkiIn(dir string) pki {
	return pki{
		authority: filepath.Join(dir, "cacert.pem"), revocations: filepath.Join(dir, "cacrl.pem"),
		certificate: filepath.Join(dir, "clientcert.pem"), key: filepath.Join(dir, "clientkey.pem"),
	}
}

// findPKI looks where libvirt does.
func (t *Target) findPKI() pki {
	if t.pkiPath != "" {
		return pkiIn(expandPath(t.pkiPath))
	}
	dir := filepath.Join(t.machine.etc, "pki")
	files := pki{
		authority: filepath.Join(dir, "CA", "cacert.pem"), revocations: filepath.Join(dir, "CA", "cacrl.pem"),
		certificate: filepath.Join(dir, "libvirt", "clientcert.pem"), key: filepath.Join(dir, "libvirt", "private", "clientkey.pem"),
	}
	if t.machine.root {
		return files
	}
	own := pkiIn(home.Expand("~/.pki/libvirt"))
	if exists(own.authority) {
		files.authority = own.authority
	}
	if exists(own.revocations) {
		files.revocations = own.revocations
	}
	if exists(own.certificate) && exists(own.key) {
		files.certificate, files.key = own.certificate, own.key
	}
	return files
}

func (t *Target) dialTLS(ctx context.Context) (net.Conn, error) {
	files := t.findPKI()
	config, err := t.tlsConfig(files)
	if err != nil {
		return nil, fmt.Errorf("%w; set pkipath in the URI to a folder with cacert.pem, clientcert.pem and clientkey.pem", err)
	}
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", t.endpoint.address(tlsPort))
	if err != nil {
		return nil, fmt.Errorf("%w; check the host and the port, and that libvirtd-tls.socket or virtproxyd-tls.socket is started there", err)
	}
	conn := tls.Client(raw, config)
	err = during(ctx, raw, func() error {
		if err := conn.HandshakeContext(ctx); err != nil {
			return fmt.Errorf("TLS handshake: %w", err)
		}
		// The daemon checks our certificate after the handshake, and sends 1 if it passes.
		var verdict [1]byte
		if _, err := io.ReadFull(conn, verdict[:]); err != nil || verdict[0] != 1 {
			return files.rejected()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return probed(ctx, conn)
}

func (p pki) rejected() error {
	if !exists(p.certificate) {
		return lastingf("the daemon wants a client certificate, and %s does not exist; put one there, or set pkipath in the URI", p.certificate)
	}
	return lastingf("the daemon refused the client certificate %s; use one that is valid, is signed by the daemon's CA, "+
		"and passes its tls_allowed_dn_list", p.certificate)
}

func (t *Target) tlsConfig(files pki) (*tls.Config, error) {
	var own tls.Certificate
	if exists(files.certificate) { // A daemon may be set to do without.
		var err error
		if own, err = tls.LoadX509KeyPair(files.certificate, files.key); err != nil {
			return nil, fmt.Errorf("loading the client certificate %s: %w", files.certificate, err)
		}
	}
	config := &tls.Config{
		ServerName:           t.endpoint.host,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &own, nil },
		InsecureSkipVerify:   true, // VerifyConnection does it, by libvirt's rules.
	}
	if t.noVerify {
		return config, nil
	}
	trusted, err := files.loadTrust()
	if err != nil {
		return nil, err
	}
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if err := trusted.verify(state.PeerCertificates, t.endpoint.host); err != nil {
			return lastingf("the daemon's certificate is refused: %w; it must be valid, name the URI's host, and be signed by the CA in %s",
				err, files.authority)
		}
		return nil
	}
	return config, nil
}

// trust is what a daemon's certificate is checked against.
type trust struct {
	authorities *x509.CertPool
	revocations []*x509.RevocationList
}

func (p pki) loadTrust() (trust, error) {
	t := trust{authorities: x509.NewCertPool()}
	text, err := os.ReadFile(p.authority)
	if err != nil {
		return t, fmt.Errorf("loading the CA certificate: %w", err)
	}
	if !t.authorities.AppendCertsFromPEM(text) {
		return t, fmt.Errorf("%s holds no certificate in PEM form", p.authority)
	}
	if !exists(p.revocations) {
		return t, nil
	}
	if text, err = os.ReadFile(p.revocations); err != nil {
		return t, fmt.Errorf("loading the revocation list: %w", err)
	}
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		list, err := x509.ParseRevocationList(block.Bytes)
		if err != nil {
			return t, fmt.Errorf("loading the revocation list %s: %w", p.revocations, err)
		}
		t.revocations = append(t.revocations, list)
	}
	return t, nil
}

func (t trust) verify(chain []*x509.Certificate, host string) error {
	leaf := chain[0]
	options := x509.VerifyOptions{Roots: t.authorities, Intermediates: x509.NewCertPool(), DNSName: host}
	for _, certificate := range chain {
		if t.revokes(certificate) {
			return errors.New("it is revoked in cacrl.pem")
		}
		options.Intermediates.AddCert(certificate)
	}
	// Unlike Go, GnuTLS accepts a host that is only in the common name, which is
	// how libvirt's guide long had certificates made.
	if len(leaf.DNSNames)+len(leaf.IPAddresses) == 0 && strings.EqualFold(leaf.Subject.CommonName, host) {
		options.DNSName = ""
	}
	_, err := leaf.Verify(options)
	return err
}

func (t trust) revokes(certificate *x509.Certificate) bool {
	for _, list := range t.revocations {
		for _, entry := range list.RevokedCertificateEntries {
			if entry.SerialNumber.Cmp(certificate.SerialNumber) == 0 && list.Issuer.String() == certificate.Issuer.String() {
				return true
			}
		}
	}
	return false
}
