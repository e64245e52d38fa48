package image

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"holdfast/internal/home"
)

// localFile is an image on the computer that runs Terraform.
type localFile struct {
	file   *os.File
	opened fs.FileInfo
	offset int64
}

// openLocalFile opens the first of the paths that exists.
func openLocalFile(paths []string) (*localFile, error) {
	var missing error
	for _, path := range paths {
		f, err := openRegularFile(home.Expand(path))
		if !errors.Is(err, fs.ErrNotExist) {
			return f, err
		}
		if missing == nil {
			missing = err
		}
	}
	return nil, fmt.Errorf("%w; the file must be on the computer that runs Terraform, "+
		"and a relative path starts from its working directory", missing)
}

// openRegularFile looks before it opens, because opening a pipe can block.
func openRegularFile(path string) (*localFile, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it is a directory; name the image file in it")
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file; copy its content to one")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &localFile{file: file, opened: info}, nil
}

func (f *localFile) Read(p []byte) (int, error) {
	left := f.length() - f.offset
	if left == 0 {
		return 0, f.end()
	}
	n, err := f.file.ReadAt(p[:min(int64(len(p)), left)], f.offset)
	f.offset += int64(n)
	if err == io.EOF {
		err = errFileChanged
	}
	return n, err
}

var errFileChanged = errors.New("it changed while it was read; try again when nothing is writing to it")

func (f *localFile) end() error {
	now, err := f.file.Stat()
	if err != nil {
		return err
	}
	if now.Size() != f.opened.Size() || !now.ModTime().Equal(f.opened.ModTime()) {
		return errFileChanged
	}
	return io.EOF
}

// skipHole passes over the whole blocks of a hole that starts here, and returns
// how many bytes that was.
func (f *localFile) skipHole() int64 {
	hole := min(nextData(f.file, f.offset), f.length()) - f.offset
	hole -= hole % blockSize
	f.offset += hole
	return hole
}

func (f *localFile) length() int64 { return f.opened.Size() }

func (f *localFile) Close() error { return f.file.Close() }
