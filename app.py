"""The SupFL app, and its Home page: `streamlit run app.py`."""

import streamlit as st

if __name__ == "__main__":
    from supfl_ui.home import home

    home()
else:
    # Streamlit imports this file once for the server, and runs it as __main__ for each visit.
    from starlette.middleware import Middleware

    from supfl_ui.server.access import Gate
    from supfl_ui.server.routes import ROUTES

    def show_fault(error: Exception) -> bool:
        """For errors in callbacks and fragments, which a page cannot catch."""
        from supfl_ui.frame import shell

        return shell.show_fault(error)

    app = st.App(__file__, routes=ROUTES, middleware=[Middleware(Gate)], on_script_error=show_fault)
