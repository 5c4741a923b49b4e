<ErrorResponse>
 <Error>
  <Code>InvalidInstanceID.NotFound</Code>
  <Message>The instance ID 'i-0' does not exist</Message>
 </Error>
 <RequestId>00000000-0000-4000-8000-000000000000</RequestId>
</ErrorResponse>
