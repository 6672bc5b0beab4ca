"""The one call that drafts a checklist and finds the user's rules, before any work exists."""
