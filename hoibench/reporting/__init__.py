"""Tables, figures and the report page. Works without torch."""
