"""The Audit page: what happened, where a claim came from, and whether the record can be trusted."""

from memstudio.ui.pages.audit.page import AuditPage

__all__ = ["AuditPage"]
