"""The Streamlit app: `server/`, the `frame/` around every page, and one package per page."""
