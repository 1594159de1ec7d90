package shelf

import (
	"testing"

	. "github.com/onsi/ginkgo"
	. "github.com/onsi/gomega"
)

func TestShelf(t *testing.T) { RegisterFailHandler(Fail); RunSpecs(t, "Shelf") }

func last(books []string) string { return books[len(books)] }

var _ = Describe("a shelf", func() {
	It("counts its books", func() { By("counting"); Expect(2).To(Equal(3)) })
	It("has a last book", func() { last([]string{"a"}) })
	It("can be empty", func() {})
})
