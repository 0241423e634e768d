package webhooks

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestURLsAreCheckedAsText(t *testing.T) {
	for text, cause := range map[string]string{
		"ftp://example.com": "http or https", "https://user:hush@example.com": "password",
		"http://169.254.7.7/": "link-local", "http://[fe80::1%25eth0]:8080/": "link-local",
	} {
		assert.ErrorContains(t, checkURL(text), cause, text)
	}
	assert.NoError(t, checkURL("https://example.com/hook?key=1"))
}
