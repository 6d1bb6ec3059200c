package analyze

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// patience is how long a run may take before it shows progress.
const patience = 500 * time.Millisecond

// A progress is a bar that shows only on a terminal, and only once a run proves long.
type progress struct {
	out   io.Writer
	began time.Time
	bar   *progressbar.ProgressBar
}

func newProgress(out io.Writer) *progress {
	if file, ok := out.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		out = io.Discard
	}
	return &progress{out: out, began: time.Now()}
}

// update ignores errors, as does clear: a bar that cannot be drawn is no reason to stop.
func (p *progress) update(done, total int) {
	if time.Since(p.began) < patience {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(p.out),
			progressbar.OptionSetDescription("Replaying"),
			progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetElapsedTime(false),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionClearOnFinish(),
		)
	}
	_ = p.bar.Set(done)
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
