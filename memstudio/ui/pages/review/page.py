"""The page itself."""

from memstudio.ui.pages.page import Page


class ReviewPage(Page):
    id = "review"

    def refresh(self, from_elsewhere: bool) -> None:
        self.update()
