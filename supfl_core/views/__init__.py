"""The interactive views: explorer, editor, playground, clips and live chart.

A view is a folder of ES modules, with services in Python that answer their calls. It knows nothing
of the program that shows it, its *host*. The Streamlit app is one (`supfl_ui/server/mounting.py`),
and a notebook is another (`supfl_core/views/notebook/`).

To show a `View`, a host:

1. Puts `view.html` and `view.css` in a shadow root, and sets the theme's CSS variables on it:
   `--supfl-font`, `--supfl-text`, `--supfl-background`, `--supfl-surface`, `--supfl-primary`,
   `--supfl-error`, `--supfl-error-background`, `--supfl-success`, `--supfl-success-background`.
2. Imports `main.js` of its folder. Imports are all static and relative, and modules hold no state,
   so a host may load them from blob URLs and show several views on a page. Nothing is built.
3. Constructs the default export with `(root, host)`. It calls `update(view.data)` then and whenever
   the data changes, and `destroy()`, if there is one, at the end.
4. Holds on to `view.services`, and hands each call to `Service.answer` of the one with that `id`.

`host` is all that a view has of the world outside its root (`Host` in `common/types.d.ts`):

- `call(service, name, arguments)` resolves to a service's reply, or rejects with an `Error` whose
  message is for the user. Pictures are `data:` URIs in replies, so they need no route.
- `plotly()` resolves to plotly.js, as it comes with the installed Python package.
- `videoUrl(source)` resolves to an address that `<video>` can play. `source` is whatever text the
  host gave when it asked for the view.
- `cannotPlay(source)` is called when this browser cannot show that video. The host may then give
  the view another `source`, such as a copy in H.264.
- `address(parameters)` is called with what a link to the view as it now stands must hold.
- `keyboard` is where the editor listens for keys: the document, or its root on a shared page.
- `changed(digest)` is called when saved marks outdate what the host shows around the editor.
- `author`, `queues` and `storage` keep edits safe when the editor goes. They are a name for this
  tab, a `Map` that lasts as long as the page, and a `Storage` that lasts through a reload.
"""
