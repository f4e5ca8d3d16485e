package portal_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"prices-api/internal/fixture"
	"prices-api/internal/sandbox/sandboxtest"
)

type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) browser {
	options := append(
		chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(fixture.Tool(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag(
			"host-resolver-rules",
			"MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		),
		chromedp.WSURLReadTimeout(time.Minute),
	)
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium does not start as root otherwise
	}
	ctx, timeOut := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, release := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); release(); timeOut() })
	return browser{t, ctx}
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	fixture.Must(b.t, chromedp.Do(b.ctx, actions...))
}

// press uses the keyboard alone, and waits for what should come next.
func (b browser) press(control, next chromedp.CSS) {
	b.t.Helper()
	b.do(chromedp.Focus(control), chromedp.KeyEvent(kb.Enter), chromedp.WaitVisible(next))
}

func (b browser) evaluate(expression string) string {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	fixture.Must(b.t, err)
	return result
}

// look checks a page on a desktop and on a phone in dark mode, and saves both if SCREENSHOTS names a folder.
func (b browser) look(name string) {
	for _, screen := range []struct {
		width              int64
		scheme, background string
	}{{360, "dark", "rgb(18, 20, 27)"}, {760, "light", "rgb(245, 246, 250)"}} {
		b.do(chromedp.EmulateViewport(screen.width, 600))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
		})
		fixture.Must(b.t, err)
		fixture.Equal(b.t, name+": the style applies, and nothing scrolls sideways", b.evaluate(
			"[getComputedStyle(document.body).backgroundColor, document.documentElement.scrollWidth <= innerWidth]",
		), screen.background+",true")
		if dir := os.Getenv("SCREENSHOTS"); dir != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			fixture.Must(b.t, err)
			fixture.Write(b.t, filepath.Join(dir, name+"-"+screen.scheme+".png"), string(picture))
		}
	}
}

func TestFromSignInToAWorkingKeyToA429InABrowser(t *testing.T) {
	b, s := openBrowser(t), sandboxtest.Start(t, fixture.Assembly(t))
	s.StopMidMonth()
	b.do(chromedp.Navigate(s.Access.URL + "/portal"))
	b.look("signed-out")
	b.press("#login", "#authorize")
	b.press("#authorize", "#reveal")
	b.press("#reveal", "#key")
	key := b.evaluate(`document.querySelector("#key").textContent`)

	fixture.Tool(t, "curl")
	output, err := exec.CommandContext(t.Context(), "sh", "-c", b.evaluate(`document.querySelector("#curl").textContent`)).
		Output()
	fixture.Must(t, err)
	fixture.Contains(t, string(output), `"price_usd"`)
	fixture.Equal(t, "more calls", s.Repeat(5, "GET /v1/assets", sandboxtest.Key(key)), "4×200, 1×429 rate_limited")

	// The script is allowed by its hash, and marks the key whether or not the clipboard is.
	b.press("#copy", "#key")
	fixture.Equal(t, "copied", b.evaluate("getSelection()"), key)
	b.look("revealed")

	for _, calls := range []int{900, 2400, 1500, 4100, 2000} {
		s.Clock.Advance(24 * time.Hour)
		for range calls {
			s.Clock.Advance(time.Second)
			s.Call("GET /v1/assets", sandboxtest.Key(key))
		}
	}
	b.do(chromedp.Navigate(s.Access.URL + "/portal"))
	b.press("#login", "#authorize")
	b.press("#authorize", "#spent")
	fixture.Equal(
		t,
		"usage",
		b.evaluate(`[document.querySelector("#spent").textContent, document.querySelectorAll("rect").length]`),
		"10,905,6",
	)
	b.look("dashboard")

	b.press("summary", "#replace")
	b.press("#replace", "[role=status]")
	fixture.Equal(t, "the leaked key", s.Call("GET /v1/assets", sandboxtest.Key(key)).Status, 403)
}
