package analyze

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// An outputFile is a file that a flag asks for. One without a path is not wanted.
type outputFile struct {
	flag, path string
	write      func(io.Writer) error
}

// checkOutputs refuses, before the work begins, outputs that have nowhere to
// go or that would replace the input or each other.
func checkOutputs(input fs.FileInfo, files ...outputFile) error {
	flagOf := map[string]string{}
	for _, f := range files {
		if f.path == "" {
			continue
		}
		target, err := f.target()
		if err != nil {
			return f.failed(err)
		}
		if other, taken := flagOf[target]; taken {
			return f.failed(fmt.Errorf("%s writes the same file", other))
		}
		flagOf[target] = f.flag
		switch info, err := os.Stat(target); {
		case f.path == "-":
			return f.failed(errors.New("standard output holds the summary: name a file"))
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return f.failed(err)
		case info.IsDir():
			return f.failed(errors.New("it is a directory"))
		case info.Mode().IsRegular() && os.SameFile(info, input):
			return f.failed(errors.New("it is the trace being read: name another file"))
		}
	}
	return nil
}

// writeOutputs leaves each file either whole or as it was.
func writeOutputs(files ...outputFile) error {
	for _, f := range files {
		if f.path == "" {
			continue
		}
		if err := f.save(); err != nil {
			return f.failed(err)
		}
	}
	return nil
}

func (f outputFile) save() error {
	var content bytes.Buffer
	if err := f.write(&content); err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if info, err := os.Stat(f.path); err == nil {
		if mode = info.Mode(); !mode.IsRegular() {
			// Renaming would replace a pipe or a device instead of writing to it.
			return os.WriteFile(f.path, content.Bytes(), mode)
		}
	}
	target, err := f.target()
	if err != nil {
		return err
	}
	draft := filepath.Join(filepath.Dir(target), ".bellows-"+rand.Text())
	defer os.Remove(draft)
	if err := os.WriteFile(draft, content.Bytes(), mode); err != nil {
		return err
	}
	return os.Rename(draft, target)
}

// target returns the file's absolute path, with symbolic links followed.
func (f outputFile) target() (string, error) {
	path, err := filepath.Abs(f.path)
	if err != nil {
		return "", err
	}
	if existing, err := filepath.EvalSymlinks(path); err == nil {
		return existing, nil
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}

// failed names the user's path in place of the draft's.
func (f outputFile) failed(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s %s: %w", f.flag, f.path, err)
}
