package cart

import (
	"os"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	if strings.Contains(os.Getenv("TROUBLE"), "setup") {
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func TestTotal(t *testing.T) {
	t.Run("empty", func(t *testing.T) {
		if strings.Contains(os.Getenv("TROUBLE"), "subtest") {
			t.Error("the total is not ready")
		}
	})
}
