// Many goroutines fail at once, and each must get the text of its own failure.
package main

// #cgo pkg-config: snowmint
// #include <snowmint_r.h>
// #include <stdlib.h>
import "C"

import (
	"fmt"
	"log"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

const goroutines, failuresEach = 64, 500

// fail gives the text of a failure that names input, from the error and from the thread.
func fail(input string) (own, ofThread string) {
	text := C.CString(input)
	defer C.free(unsafe.Pointer(text))
	var uuid C.snowmint_uuid
	var failure *C.snowmint_error
	if status := C.snowmint_uuid_parse_r(text, &uuid, &failure); status != C.SNOWMINT_INVALID_ID {
		log.Fatalf("%s gave the status %d", input, status)
	}
	defer C.snowmint_error_free(failure)
	runtime.Gosched() // As the scheduler may do at any time.
	return C.GoString(C.snowmint_error_text(failure)), C.GoString(C.snowmint_last_error())
}

func main() {
	var group sync.WaitGroup
	var wrongOnThread atomic.Int64
	for goroutine := range goroutines {
		group.Add(1)
		go func() {
			defer group.Done()
			for call := range failuresEach {
				input := fmt.Sprintf("<call %d of %d>", call, goroutine)
				own, ofThread := fail(input)
				if !strings.HasPrefix(own, "invalid_id: ") || !strings.Contains(own, input) {
					log.Fatalf("%s got the error %q", input, own)
				}
				if ofThread != own {
					wrongOnThread.Add(1)
				}
			}
		}()
	}
	group.Wait()
	if wrongOnThread.Load() == 0 {
		log.Fatal("snowmint_last_error was always right, so this run has shown nothing")
	}
	fmt.Println("snowmint_last_error was wrong", wrongOnThread.Load(), "times of", goroutines*failuresEach)
}
